// A player walks into a portal on a wall, and comes out elsewhere with its view turned.
// cfg: set sv_nqplayerphysics 0
#define BEFORE_STEP before
#define ON_FRAME each_frame
#include "wire.qh"
#ifndef CSQC

.vector(vector from, vector view) camera_transform;
vector quarter_turn(vector v) { return [v_y, -v_x, v_z]; }
vector to_next_room(vector from, vector view)
{
	v_forward = quarter_turn(v_forward);
	v_right = quarter_turn(v_right);
	v_up = quarter_turn(v_up);
	return quarter_turn(from - self.origin) + '640 64 48';
}

void setup()
{
	entity portal = spawn();
	portal.solid = 21;
	portal.camera_transform = to_next_room;
	setmodel(portal, "*1");
	setsize(portal, '-32 -32 0', '32 32 64');
	setorigin(portal, '1 128 10');
}

string step(float n)
{
	switch (n) {
	case 1: return "backwards";
	case 2: return sprintf("at %g %g", rint(player.origin_x), rint(player.origin_y));
	}
	return "end";
}

#else

float anglemod(float degrees) = #102;
float until;
void before(float n) { if (n == 1) { localcmd("+back\n"); until = cltime + 2.5; } }
void each_frame() { if (cltime < until) busy(); }
void report(float n) { say(sprintf("yaw %g", rint(anglemod(getproperty(VF_CL_VIEWANGLES).y)))); }

#endif
