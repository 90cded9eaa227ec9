// MOVE_HITMODEL tries the triangles of a Zymotic model.
// package: /usr/share/games/nexuiz/data/data.pk3
// tolerance: 0.1
// qcc: -Tfte
#include "shots.qh"

void run()
{
	shots(dummy("models/player/marine.zym", 0, 0, '0 0 0'), 0, 8);
	shots(dummy("models/player/marine.zym", 6, 0.2, '0 45 0'), 0, 8);
}
