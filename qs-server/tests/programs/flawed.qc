// One of each thing that a check finds, and some that only look wrong.
#include "common.qh"

void(entity e, float channel, string name, float volume, float attenuation) sound = #8;
float(string name) checkextension = #99;
void(string name) callfunction = #605;
float(void() builtin) checkbuiltin = #0;
void() R_EndPolygon = #308;
void() lacked_in_touch = #9001;
void() lacked_by_name = #9002;
void() lacked_and_asked = #9003;
void() lacked_with_extension = #9004;
void() lacked_in_dead_code = #9005;
void() lacked_and_never_called = #9006;
void() lacked_at_once = #9007;

.string map, noise;

void() SV_AddDebugPolygons = {};
void() dead_code = { lacked_in_dead_code(); };
void() called_by_name = { lacked_by_name(); };

void() use_extension =
{
	if (checkextension("NO_SUCH_EXTENSION"))
		lacked_with_extension();
};

void() worldspawn =
{
	if (checkbuiltin(lacked_and_asked))
		lacked_and_asked();
	if (cvar("draw"))
		R_EndPolygon();
	use_extension();
	if (cvar("fail"))
		error("told to fail");
	if (cvar("lack"))
		lacked_at_once();
};

void() trap_touch =
{
	lacked_in_touch();
	callfunction("called_by_name");
	sound(self, 0, "trap/snap.wav", 1, 1);
};

void() trap = { self.touch = trap_touch; };
void() exit = {};

void() prop_think = { setmodel(self, self.model); };

// Its model comes only once the level runs.
void() prop =
{
	precache_sound(self.noise);
	self.think = prop_think;
	self.nextthink = time + 1;
};
