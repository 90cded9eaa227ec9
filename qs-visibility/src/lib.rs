//! Leaves, PVS, fat PVS and PHS of Quake maps.
