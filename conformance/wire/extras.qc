// The client reads pictures and an entity's posed bones, and what follows them in the packet.
// data: conformance/engine/data
// converges: yes
#include "wire.qh"
#ifndef CSQC

.float skeletonindex, basebone, scale;
.vector colormod;
void showpic(string label, string picture, float x, float y, float zone) = #104;
void hidepic(string label) = #105;
void changepic(string label, string picture) = #107;
float skel_create(float model) = #263;
void skel_set_bone(float skeleton, float bone, vector origin) = #271;
entity arm;

void setup() { precache_model("progs/waver.iqm"); }

string step(float n)
{
	switch (n) {
	case 1:
		showpic("a", "gfx/a.lmp", 1, 2, 4);
		changepic("a", "gfx/b.lmp");
		hidepic("a");
		return "pictures";
	case 2:
		arm = place(cell(0) + '50 0 0');
		setmodel(arm, "progs/waver.iqm");
		arm.skeletonindex = skel_create(arm.modelindex);
		arm.basebone = -1;
		arm.skin = 3;
		arm.scale = 2;
		arm.colormod = '1 2 3';
		makevectors('0 90 0');
		skel_set_bone(arm.skeletonindex, 1, '1 2 3');
		skel_set_bone(arm.skeletonindex, 2, '4 5 6');
		return "bones";
	}
	return "end";
}

#else

void report(float n)
{
	if (n == 2)
		say(sprintf("colormod %v", getentityv(with_skin(3), GE_COLORMOD)));
}

#endif
