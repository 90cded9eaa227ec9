// Sixty bodies of every kind among pushers and triggers, with FTE's less common fields. Positions
// are printed to the last bit, so that any difference in rounding or in order shows.
// map: yard
// cfg: set sv_mintic 0.03125
// cfg: set sv_maxtic 0.03125
#include "frames.qh"

.vector gravitydir, punchangle;
.float bouncefactor, bouncestop;
.void(float before, float now) contentstransition;
float seed, events;

float roll(float n)
{
	seed = seed * 171 + 11;
	seed -= floor(seed / 30269) * 30269;
	return floor(floor(seed / 4) * n / 7568);
}

vector scatter(float across, float up)
{
	vector v;
	v_x = roll(across * 2) - across;
	v_y = roll(across * 2) - across;
	v_z = roll(up);
	return v * 1.013;
}

// A running digest of who met whom, in order.
void event(float what)
{
	events = events * 31 + what + num_for_edict(self) * 7;
	events -= floor(events / 65521) * 65521;
}

void touched() { event(num_for_edict(other)); }
void crossed(float before, float now) { event(100 + before * 7 + now); }
void turn_back() { touched(); self.velocity *= -1; self.avelocity *= -1; self.nextthink = self.ltime + 0.7; }

void pusher(string model, vector at, vector speed, vector spin)
{
	entity e = brush(model, model, at);
	e.velocity = speed;
	e.avelocity = spin;
	e.blocked = touched;
	e.think = turn_back;
	e.nextthink = 0.7;
}

void begin()
{
	entity e, last = world;
	float i;
	pusher("*1", '0 0 0', '0 0 70', '0 0 0');
	pusher("*2", '0 0 0', '90 10 0', '0 0 0');
	pusher("*4", '0 -200 20', '0 0 0', '0 70 0');
	for (i = 0; i < 12; i++)
		body("trigger", SOLID_TRIGGER, '0 -400 0' + scatter(150, 50), '-70 -70 0', '70 70 70').touch = touched;
	for (i = 0; i < 60; i++) {
		float how = stof(substring("04 05 06 09 10 10 11 12 04 06", roll(10) * 3, 2));
		vector at = (i < 45 ? '0 -450 60' : '-570 570 40') + scatter(130, 200);
		e = mover(ftos(i), how, stof(substring("0122335", roll(7), 1)), at, CUBE, scatter(200, 100));
		if (how == MOVETYPE_STEP)
			setsize(e, MAN);
		e.touch = touched;
		e.avelocity = scatter(90, 90);
		e.watertype = -1;
		e.aiment = last;
		e.view_ofs = '10 20 30';
		e.punchangle = '10 20 30';
		if (!roll(4))
			e.gravitydir = '0.6 0 -0.8';
		if (!roll(3))
			e.gravity = 0.7;
		if (!roll(3))
			e.bouncefactor = 0.8;
		if (!roll(3))
			e.bouncestop = 0.1;
		if (!roll(3))
			e.contentstransition = crossed;
		last = e;
	}
}

string exact(vector v) { return sprintf("%.9g %.9g %.9g", v_x + 0, v_y + 0, v_z + 0); }

void watch()
{
	entity e;
	for (e = nextent(world); e; e = nextent(e))
		if (e.movetype == MOVETYPE_STEP) {
			self = e;
			e.ideal_yaw = roll(360);
			e.yaw_speed = 20;
			event(walkmove(roll(360), 9));
			event(checkbottom(e));
			if (e.gravitydir == '0 0 0')
				changeyaw();
		}
	if (every(8))
		note(sprintf("digest %d", events));
	if (ticks < 96)
		return;
	for (e = nextent(world); e; e = nextent(e))
		if (e.movetype)
			note(sprintf("%s (%d): %s, yaw %.9g, flags %d, water %d %d", who(e), e.movetype, exact(e.origin),
				e.angles_y, e.flags, e.watertype, e.waterlevel));
	stop();
}
