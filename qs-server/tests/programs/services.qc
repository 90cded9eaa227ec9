// Answers the console: `sv NAME` runs the function NAME, with the text of `subject` at hand.
#include "common.qh"

void(entity player, string statement) redirectcmd = #101;
float(float program, string name) externvalue = #203;
float(string address, string text) sendpacket = #242;
string(string name) cvar_string = #448;
entity(float number) edict_num = #459;
float(float paused) setpause = #531;
float(string name) precache_vwep_model = #532;
float(float x) log = #532;
void(string name) callfunction = #605;
string(string address, float port) netaddress_resolve = #625;
void(string name, float kind, float address) setwatchpoint = #0;

float commands, watched;

float(string line) ConsoleCmd = { callfunction(line); return 1; };
void() SV_RunClientCommand = { commands++; };
void() progress = { print(sprintf("time %.3f, %g commands\n", time, commands)); };

void() init = {
	precache_model("first.mdl");
	precache_model("second.mdl");
	precache_model("*S:third");
};

void() worldspawn = {
	precache_model("first.mdl");
	print(sprintf("held %g", precache_vwep_model("axe.mdl")));
	print(sprintf(" %g", precache_vwep_model("gun.mdl")));
};

void() weapons = {
	print(sprintf("%g ", precache_vwep_model("gun.mdl")));
	print(sprintf("%.3f\n", log(2)));
	precache_vwep_model("late.mdl");
};

void() halt = { print(sprintf("was %g\n", setpause(1))); };
void(float seconds) SV_PausedTic = {
	if (cvar("patience") && seconds >= cvar("patience")) {
		print(sprintf("paused for %.3f\n", seconds));
		setpause(0);
	}
};
float(float wanted) SV_ShouldPause = {
	print(sprintf("%g wants %g\n", num_for_edict(self), wanted));
	return !cvar("stubborn");
};

void() redirect = { redirectcmd(edict_num(1), cvar_string("subject")); };
void() misdirect = { redirectcmd(world, "status"); };

void() watch = { setwatchpoint("watched", 2, externvalue(0, "&watched")); };
void() change = { watched = watched + 1.5; };

void() send = { print(sprintf("sent %g\n", sendpacket(cvar_string("subject"), "hello"))); };
void() resolve = { print("[", netaddress_resolve(cvar_string("subject"), 27500), "]\n"); };
