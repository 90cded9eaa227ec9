// Three lamps, entities 33 to 35, in the players' cell. `sv ENTITY FIELD VALUE` sets a field.
#include "common.qh"

float(string text) stof = #81;
float(string text) tokenize = #441;
string(float index) argv = #442;
entity(float number) edict_num = #459;
void(entity e, string text) parseentitydata = #613;

.float(entity to, float bits) SendEntity;
.float() customizeentityforclient;
.float SendFlags, pvsflags, dimension_see, dimension_seen;
.float length, refuses, restless;
.entity drawonlytoclient;

float(entity to, float bits) send = {
	local float count;
	for (count = 0; count < self.length; count++)
		WriteByte(MSG_ENTITY, 0);
	return !self.refuses;
};

void() flicker = {
	self.SendFlags |= self.restless;
	self.nextthink = time;
};

void() lamp = {
	local entity e;
	e = spawn();
	e.classname = "lamp";
	e.SendEntity = send;
	e.length = 2;
	e.think = flicker;
	e.nextthink = time;
	setorigin(e, '128 128 24');
};

void() worldspawn = { lamp(); lamp(); lamp(); };

// For customizeentityforclient.
float() shy = { return 0; };
float() breed = { lamp(); return 1; };
float() slay = { remove(self.enemy); return 1; };
// Hides 34 from each viewer in turn, and 35 then shows it again.
float() veil_34 = { edict_num(34).drawonlytoclient = self; return 1; };
float() unveil_34 = { edict_num(34).drawonlytoclient = world; return 1; };

float(string line) ConsoleCmd = {
	local entity e;
	tokenize(line);
	e = edict_num(stof(argv(0)));
	if (argv(1) == "remove")
		remove(e);
	else if (argv(1) == "cell")
		setorigin(e, '128 128 24' + stof(argv(2)) * '256 0 0');
	else
		parseentitydata(e, sprintf("{ %s %s }", argv(1), argv(2)));
	return 1;
};
