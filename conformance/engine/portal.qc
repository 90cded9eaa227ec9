// A SOLID_PORTAL on a wall lets a move into the wall, and camera_transform says where it comes out.
// cfg: set sv_mintic 0.03125
// cfg: set sv_maxtic 0.03125
// tolerance: 0.05
#include "frames.qh"

.vector(vector from, vector view) camera_transform;
entity missile, walker;

vector quarter_turn(vector v) { return [v_y, -v_x, v_z]; }
vector to_next_room(vector from, vector view)
{
	v_forward = quarter_turn(v_forward);
	v_right = quarter_turn(v_right);
	v_up = quarter_turn(v_up);
	return quarter_turn(from - self.origin) + '640 200 100';
}

entity thrown(float kind, vector from, vector speed)
{
	entity e = spawn();
	e.movetype = kind;
	e.solid = 2;
	setsize(e, '-8 -8 -8', '8 8 8');
	setorigin(e, from);
	e.velocity = speed;
	e.angles = '10 170 0';
	return e;
}

void begin()
{
	entity portal = spawn();
	portal.solid = 21;
	portal.impulse = 128;
	portal.camera_transform = to_next_room;
	setsize(portal, '-1 -64 -64', '0 64 64');
	setorigin(portal, '1 128 100');
	missile = thrown(5, '50 118 100', '-400 20 0');
	walker = thrown(4, '50 148 120', '-300 0 50');
	thrown(5, '50 230 100', '-400 0 0').classname = "wide";
}

void watch()
{
	note(sprintf("missile at %v, speed %v, angles %v", missile.origin, missile.velocity, missile.angles));
	note(sprintf("walker at %v, speed %v", walker.origin, walker.velocity));
	if (ticks < 8)
		return;
	note(sprintf("one that missed is at %v", find(world, classname, "wide").origin));
	stop();
}
