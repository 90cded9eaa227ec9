// A game for clients on a network. The console's `sv WORD` makes it act.
#include "common.qh"

void(entity e) makestatic = #69;
void(float to, float value) WriteCoord = #56;

.float alpha;
.float() customizeentityforclient;
.float(entity to, float bits) SendEntity;

// Each viewer sees a frame of its own.
float() dress = {
	self.frame = 100 + num_for_edict(other);
	return 1;
};

float(entity to, float bits) ramble = {
	local float count;
	for (count = 0; count < 20000; count++)
		WriteByte(MSG_ENTITY, 0);
	return 1;
};

entity() block = {
	local entity e;
	e = spawn();
	setmodel(e, "*1");
	setorigin(e, '128 128 24');
	return e;
};

void(float x) gunshot = {
	WriteByte(MSG_BROADCAST, 23);
	WriteByte(MSG_BROADCAST, 2);
	WriteCoord(MSG_BROADCAST, x);
	WriteCoord(MSG_BROADCAST, 128);
	WriteCoord(MSG_BROADCAST, 24);
};

float(string word) ConsoleCmd = {
	local entity e;
	if (word == "dress") {
		e = block();
		e.customizeentityforclient = dress;
	} else if (word == "ramble") {
		e = block();
		e.classname = "bore";
		e.SendEntity = ramble;
	} else if (word == "shoot") {
		gunshot(128);
		gunshot(1920);
	} else if (word == "precache")
		precache_sound("late.wav");
	else if (word == "masters") {
		cvar_set("sv_master1", "192.0.2.8");
		localcmd("net_master1 192.0.2.8; setmaster 192.0.2.8\n");
	} else if (word == "fail")
		error("boom");
	return 1;
};

void() worldspawn = {
	local entity e;
	precache_model("*1");
	e = block();
	e.alpha = 0.5;
	makestatic(e);
	WriteByte(MSG_INIT, 34);
	WriteByte(MSG_INIT, 0);
};
