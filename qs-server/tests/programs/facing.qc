// A living player, whose view is set as it comes in and by `sv FIXANGLE`.
#define OWN_CLIENTS
#include "common.qh"

float(string text) stof = #81;

entity player;

void(float kind) face = {
	player.angles = '10 120 30';
	player.fixangle = kind;
};

void() worldspawn = {};
void() SetNewParms = {};
void() SetChangeParms = {};
void() ClientConnect = {};
void() ClientDisconnect = {};
void() PutClientInServer = {
	player = self;
	self.health = 100;
	self.movetype = MOVETYPE_NOCLIP;
	face(1);
};
float(string line) ConsoleCmd = { face(stof(line)); return 1; };

#ifndef ENGINE_MOVES
void() SV_RunClientCommand = {};
#endif
