// Gives every move type numbers that are not finite, and touches that relink and remove.
#define OWN_FRAMES
#include "common.qh"

float(float yaw, float distance) walkmove = #32;
float() droptofloor = #34;
void(entity e, entity ignore) tracetoss = #64;
void(float distance) movetogoal = #67;
void() touchtriggers = #279;
.vector gravitydir;
float frames, touches;

entity(float how, float kind, vector at, void() on_touch) body =
{
	local entity e = spawn();
	e.movetype = how;
	e.solid = kind;
	e.touch = on_touch;
	setsize(e, '-8 -8 -8', '8 8 8');
	setorigin(e, at);
	return e;
};

void() meddle =
{
	touches = touches + 1;
	setorigin(self, self.origin);
	if (other && touches & 1)
		remove(other);
};

void(float wild) scatter =
{
	local float how, part;
	local vector v = '1 0 -1' * wild;
	for (how = 0; how <= 33; how = how + 1)
		for (part = 0; part < 5 && (how < 16 || how > 29); part = part + 1) {
			self = body(how, part, '128 128 64', meddle);
			self.velocity = '10 0 0';
			self.aiment = self;
			self.think = meddle;
			self.nextthink = 100;
			if (part == 0)
				self.velocity = v;
			if (part == 1)
				self.avelocity = v;
			if (part == 2) {
				self.gravitydir = v;
				self.nextthink = wild;
			}
			if (part == 3)
				setsize(self, v, v * -1);
			if (part == 4)
				setorigin(self, v);
			if (how == 6)
				tracetoss(self, world);
			droptofloor();
			self.flags = 512;
			walkmove(wild, wild);
			movetogoal(wild);
		}
};

void() CSEv_wild =
{
	local float huge = cvar("sv_maxvelocity") * 1000000000 * 1000000000 * 1000000000 * 10000000;
	scatter(huge);
	scatter(huge * huge);
	scatter(huge * huge - huge * huge);
	frames = 1;
};

void(float kind) CSEv_become_f =
{
	self.movetype = kind;
	self.solid = 3;
	self.health = 100;
	setsize(self, '-16 -16 -24', '16 16 32');
	setorigin(self, '128 128 30');
	body(kind, 2, '160 128 64', meddle);
};

void() touch_again = { self = other; touchtriggers(); };

void() CSEv_recurse =
{
	body(0, 1, '128 128 64', touch_again);
	self = body(0, 2, '128 128 64', touch_again);
	touchtriggers();
};

void() worldspawn = {};
void() PlayerPreThink = {};
void() PlayerPostThink = {};

void() StartFrame =
{
	if (frames)
		frames = frames + 1;
	if (frames == 6)
		print(touches ? "touched and alive\n" : "nothing touched\n");
};
