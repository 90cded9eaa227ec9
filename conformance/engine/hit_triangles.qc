// MOVE_HITMODEL tries the triangles of a model that has no hitboxes, as its entity poses and turns it.
// tolerance: 0.03
// qcc: -Tfte
#include "shots.qh"

void run()
{
	shots(dummy("progs/gem.mdl", 0, 0, '0 0 0'), 0, 9);
	shots(dummy("progs/gem.mdl", 1, 0, '0 0 0'), 0, 6);
	shots(dummy("progs/gem.mdl", 3, 0.15, '20 30 10'), 0, 9);
	shots(dummy("progs/gem.mdl", 0, 0, '0 0 0'), 4, 14);
	shots(dummy("progs/gems.md3", 0, 0, '0 0 0'), 0, 11);
	shots(dummy("progs/gems.md3", 1, 0, '0 10 0'), 0, 11);
	shots(dummy("progs/waver.iqm", 0, 0, '0 0 0'), 2, 11);
	shots(dummy("progs/waver.iqm", 0, 0.3, '0 0 0'), 0, 12);
	shots(dummy("progs/arm.md5mesh", 0, 0, '0 0 0'), 0, 1);
	shots(dummy("progs/absent.mdl", 0, 0, '0 0 0'), 0, 50);
	entity statue = dummy("progs/statue.iqm", 0, 0, '0 0 0');
	statue.is_static = 1;
	shots(statue, 0, 8);
}
