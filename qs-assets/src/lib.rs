//! Reads Quake game folders, maps and models.
