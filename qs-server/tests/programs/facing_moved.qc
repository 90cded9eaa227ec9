// `facing`, with a player whom the engine moves.
#define ENGINE_MOVES
#include "facing.qc"
