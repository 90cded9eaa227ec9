// Declares several things that qs lacks, and uses some of them.
#include "common.qh"

string(entity e, string key) infokey = #80;

.entity movechain;
.vector cursor_screen;
.float ping, ping_packetloss;
float input_lightlevel, input_weapon;

void() UserCmd = {};
void() SV_AddDebugPolygons = {};

void() chain_up = { self.movechain = self; };
float() unsteadiness = { return self.ping + self.cursor_screen_y + input_lightlevel; };

float(string line) ConsoleCmd =
{
	if (line == "hurry")
		cvar_set("sv_gamespeed", "2");
	else if (line == "ask")
		print(infokey(world, "needpass"), infokey(world, "motto"));
	else if (line != "mute all")
		return 0;
	return 1;
};

void() worldspawn = {};
