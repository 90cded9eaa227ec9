// Answers the console: `sv NAME` runs the function NAME.
#include "common.qh"

float(string name) checkextension = #99;
string(entity e, string key) infokey = #80;
float(float seconds) fork = #210;
void(float seconds) sleep = #212;
float(string file) addprogs = #202;
string(float local, string format) strftime = #478;
void(string name) callfunction = #605;
float(string name, float only_ask) getmodelindex = #200;
string(float number) modelnameforindex = #334;
entity(entity from, entity to) copyentity = #400;
float(string url, float id) uri_get = #513;
entity(float number) respawnedict = #0;
entity(entity e) nextent = #47;

float autocvar_rounds;

void() worldspawn = { print(sprintf("spawned %s, skill %g, rounds %g\n", mapname, cvar("skill"), autocvar_rounds)); };
void() SV_Shutdown = { print("leaving ", mapname, "\n"); };
void(string line) GameCommand = { print("GameCommand: ", line, "\n"); };
float(string line) ConsoleCmd = { callfunction(line); return 1; };

void() where = { print(sprintf("%s, rounds %g\n", mapname, autocvar_rounds)); };
void() date = { print(strftime(0, "%F %T\n")); };
void() client_program = { print(infokey(world, "*csprogs"), " ", infokey(world, "*csprogssize"), "\n"); };

void() extensions = {
	print(sprintf("%g %g ", checkextension("DP_QC_ETOS"), checkextension("DP_QC_URI_GET")));
	print(sprintf("%g\n", checkextension("FTE_SQL")));
};

void() outside = { print(sprintf("uri_get %g\n", uri_get("nowhere", 1))); };

void() threads = {
	local float kept;
	kept = 7;
	self = spawn();
	if (!fork(0)) {
		print("parent\n");
		return;
	}
	print(sprintf("child: %g, self %g\n", kept, num_for_edict(self)));
	remove(self);
	sleep(0.1);
	print(sprintf("awake: %g, self %g\n", kept, num_for_edict(self)));
};

void() programs = {
	print(sprintf("%g ", addprogs("progs.dat")));
	print(sprintf("%g ", addprogs("more.dat")));
	print(sprintf("%g\n", addprogs("more.dat")));
	print(sprintf("%g\n", addprogs("none.dat")));
};

void() numbers = {
	local float number;
	print(sprintf("%g ", getmodelindex("a.mdl", 1)));
	number = getmodelindex("a.mdl", 0);
	print(modelnameforindex(number), "\n");
};

void() slots = {
	local entity high, low;
	high = respawnedict(90);
	high.health = 5;
	low = spawn();
	copyentity(high, low);
	print(sprintf("%g ", num_for_edict(nextent(low))));
	print(sprintf("%g ", low.health));
	high = respawnedict(90);
	print(sprintf("%g\n", high.health));
};

void() show_dial = { print(ftos(cvar("dial")), "\n"); };
void() turn = { cvar_set("dial", ftos(cvar("dial") + 1)); };
