// Saves and restores its own levels.
#define OWN_CLIENTS
#include "common.qh"

float(string name, float mode) fopen = #110;
string(float file) fgets = #112;
void(float file, string text, ...) fputs = #113;
float(string text) stof = #81;

entity crate;

void() SetNewParms = {};
void() SetChangeParms = { print("SetChangeParms\n"); };
void() ClientConnect = {};
void() PutClientInServer = {};
void() ClientDisconnect = { print("ClientDisconnect\n"); };

void() worldspawn = {
	print(sprintf("worldspawn: %s, skill %g\n", mapname, cvar("skill")));
	crate = spawn();
	total_monsters = 12;
	killed_monsters = 3;
};

// Neither of these closes its file.
void(float file, float entities, float slots) SV_PerformSave = {
	print(sprintf("SV_PerformSave: %g entities, %g slots\n", entities, slots));
	fputs(file, ftos(crate.origin_x), "\n");
};

void(float file, float entities, float slots) SV_PerformLoad = {
	print(sprintf("SV_PerformLoad: %g entities, %g slots\n", entities, slots));
	crate.origin_x = stof(fgets(file));
	crate.owner.frags = 7;
};

void(float x) CSEv_move_f = { crate.origin_x = x; };
void() CSEv_crate = { print(sprintf("linked at %g, the world has %g\n", crate.absmin_x + 1, world.frags)); };
void(string name) CSEv_show_s = {
	local float file;
	local string line;
	file = fopen(name, 0);
	while ((line = fgets(file)))
		print(line, "\n");
};
