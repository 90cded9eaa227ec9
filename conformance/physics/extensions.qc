// The movement builtins and trace kinds that id's games do not use, aim, and checkclient.
// map: yard
// cfg: set sv_mintic 0.03125
// cfg: set sv_maxtic 0.03125
// tolerance: 0.02
#include "frames.qh"

float pushmove(entity pusher, vector move, vector turn) = #0;
int contents_at(vector at, float map_only) = #0:pointcontentsmask;
void turn_pitch() = #63;
float step_and_trace(float yaw, float distance, float set_trace) = #32;
void touch_at(entity e, vector at) = #279;
.vector gravitydir;
.float pitch_speed;
var float physics_mode = 2; // Only a client heeds it.
var vector global_gravitydir = '0 0 -1';
entity stone, missile, newmis;

void traces()
{
	entity e, far = body("far", SOLID_BBOX, '100 -100 50', CUBE), near = body("near", SOLID_BBOX, '50 -100 50', CUBE);
	line("chain", '0 -100 50', '200 -100 50', 128, world);
	for (e = trace_ent; e; e = e.chain)
		say(who(e));
	remove(near);
	remove(far);
	e = body("crate", SOLID_BBOX, '0 0 0', POINT);
	setmodel(e, "maps/crate.bsp");
	setsize(e, '-20 -20 0', '60 60 60');
	line("box", '-100 10 10', '100 10 10', 0, world);
	line("model", '-100 10 10', '100 10 10', 4, world);
	remove(e);
	e = brush("water", "*5", '0 0 200');
	say(sprintf("contents %i %i", contents_at('0 0 200', 1), contents_at('0 0 200', 0)));
	e.skin = -5;
	say(sprintf("as lava %i", contents_at('0 0 200', 0)));
	remove(e);
}

void triggers()
{
	entity late = body("late", SOLID_NOT, '0 0 300', CUBE), early = body("early", SOLID_TRIGGER, '0 0 300', CUBE);
	entity visitor = body("visitor", SOLID_BBOX, '0 0 400', CUBE);
	late.touch = early.touch = note_touch;
	touch_at(visitor, '0 0 300');
	late.solid = SOLID_TRIGGER;
	touch_at(visitor, '0 0 301');
	early.solid = SOLID_NOT;
	touch_at(visitor, '0 0 302');
	remove(late);
	touch_at(visitor, '0 0 303');
}

void monsters()
{
	self = mover("walker", MOVETYPE_STEP, SOLID_SLIDEBOX, '200 -640 30', MAN, '0 0 0');
	droptofloor();
	note(ftos(step_and_trace(0, 50, 1)));
	hit("step");
	self.idealpitch = 300;
	self.pitch_speed = 25;
	turn_pitch();
	note(v3(self.angles));
	self.gravitydir = '0.6 0 -0.8';
	self.ideal_yaw = 100;
	self.yaw_speed = 30;
	changeyaw();
	note(v3(self.angles));
	remove(self);

	entity lift = brush("lift", "*1", '0 0 0');
	self = mover("rider", MOVETYPE_STEP, SOLID_SLIDEBOX, '0 -640 60', MAN, '0 0 0');
	droptofloor();
	note(ftos(pushmove(lift, '3 0 20', '0 0 0')));
	track(self);
	note(ftos(pushmove(lift, '0 0 0', '0 2 0')));
	track(self);
}

void senses()
{
	entity target = body("target", SOLID_BBOX, '200 -105 140', CUBE), player = nextent(nextent(world));
	target.takedamage = 2;
	self = body("shooter", SOLID_BBOX, '0 -100 100', CUBE);
	makevectors('0 0 0');
	note(v3(aim(self, 1000)));
	cvar_set("sv_aim", "0.93");
	note(v3(aim(self, 1000)));
	player.netname = "player";
	player.health = 1;
	setorigin(player, '0 100 50');
	note(who(checkclient()));
	setorigin(self, '0 -100 -500');
	note(who(checkclient()));
}

void begin()
{
	traces();
	triggers();
	monsters();
	senses();
	stone = mover("stone", MOVETYPE_TOSS, SOLID_BBOX, '0 300 400', CUBE, '0 0 0');
	newmis = missile = mover("missile", MOVETYPE_FLY, SOLID_BBOX, '0 350 400', CUBE, '100 0 0');
}

void watch()
{
	track(stone);
	track(missile);
	physics_mode = ticks == 2 ? 1 : ticks == 3 ? 0 : 2;
	if (ticks == 4)
		global_gravitydir = '1 0 0';
	if (ticks == 6)
		stop();
}
