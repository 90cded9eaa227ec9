// A game with all that a player can see. Its players' commands drive it, and it comes to rest in a
// state that does not depend on when they arrived.
#include "common.qh"

void(float to, float value) WriteCoord = #56;
void(float number, float type, .float field) float_stat = #232;
void(float number, float type, .string field) text_stat = #232;
float(string text) stof = #81;
float(string text) tokenize = #441;
string(float index) argv = #442;
string(string text) strzone = #118;

.float(entity to, float bits) SendEntity;
.float SendFlags, frame1time, rate, alpha, mana;
.string motto;
.entity clientcamera;

entity door, dancer, lamp, eye;

float(entity to, float bits) send = {
	WriteByte(MSG_ENTITY, self.team);
	return 1;
};

entity(float x, float is_sent) thing = {
	local entity e;
	e = spawn();
	setmodel(e, "*1");
	setsize(e, '0 0 0', '0 0 0');
	setorigin(e, '0 128 24' + '1 0 0' * x);
	if (is_sent)
		e.SendEntity = send;
	return e;
};

void() play = {
	self.frame1time = time * self.rate;
	self.nextthink = time;
};

void() stop = { self.velocity = '0 0 0'; setorigin(self, '128 128 0' + '0 0 1' * self.frags); };

void(string line) SV_ParseClientCommand = {
	local float number;
	tokenize(line);
	number = stof(argv(1));
	switch (argv(0)) {
	case "hurt":
		self.health -= number;
		self.dmg_take += number;
		self.dmg_inflictor = door;
		self.mana += number / 8;
		break;
	case "open":
		door.frags = number;
		door.velocity_z = (number - door.origin_z) * 16;
		door.think = stop;
		door.nextthink = time + 0.0625;
		break;
	case "dance":
		dancer.frame = dancer.team = dancer.rate = number;
		dancer.SendFlags = 1;
		break;
	case "go":
		setorigin(self, '0 128 24' + '1 0 0' * number);
		break;
	case "face":
		self.angles = '0 1 0' * number;
		self.fixangle = 1;
		break;
	case "motto":
		self.motto = strzone(argv(1));
		break;
	case "spy":
		self.clientcamera = eye;
		break;
	case "snuff":
		remove(lamp);
		break;
	case "write":
		WriteByte(MSG_ALL, number);
		break;
	case "shoot":
		door.effects = 2;
		WriteByte(MSG_BROADCAST, 23);
		WriteByte(MSG_BROADCAST, 2);
		WriteCoord(MSG_BROADCAST, number);
		WriteCoord(MSG_BROADCAST, 128);
		WriteCoord(MSG_BROADCAST, 24);
		break;
	}
};

void() SV_RunClientCommand = { self.movetype = 0; };

void() worldspawn = {
	precache_model("*1");
	float_stat(32, 2, mana);
	text_stat(33, 1, motto);
	total_secrets = 3;
	door = thing(128, 0);
	door.movetype = 8;
	lamp = thing(160, 0);
	lamp.alpha = 0.5;
	dancer = thing(192, 1);
	dancer.think = play;
	dancer.nextthink = 0.1;
	// Two that are out of sight of the start, and a camera with no model.
	thing(1920, 0);
	thing(1920, 1);
	eye = spawn();
	setorigin(eye, '384 128 24');
};
