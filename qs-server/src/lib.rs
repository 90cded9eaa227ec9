//! A Quake server that runs QuakeC games.
