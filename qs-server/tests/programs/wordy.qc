// Sends what csqc/skimming.qc misreads, as the variable `case` chooses.
#define OWN_FRAMES
#include "common.qh"

void(entity player, string text) stuffcmd = #21;
void(float to, float value) WriteShort = #54;
void(vector origin, float audience) multicast = #82;

#define SVC_TEMPENTITY 23
#define SVC_CGAMEPACKET 83

.float(entity to, float bits) SendEntity;
.float SendFlags, frames;

void() worldspawn = {};
void() StartFrame = {};
void() PlayerPostThink = {};
void(string line) SV_ParseClientCommand = { print("got ", line, "\n"); };

float(entity to, float bits) send = {
	WriteByte(MSG_ENTITY, 7);
	if (cvar("case") == 1 && self.frames > 50)
		WriteShort(MSG_ENTITY, 300);
	return 1;
};

void(float kind) begin_effect = {
	WriteByte(MSG_ALL, SVC_TEMPENTITY);
	WriteByte(MSG_ALL, kind);
	WriteShort(MSG_ALL, 5);
};

void() spark = {
	WriteByte(MSG_ALL, SVC_TEMPENTITY);
	WriteByte(MSG_ALL, 100);
	WriteShort(MSG_ALL, 5);
};

void() PlayerPreThink = {
	self.SendEntity = send;
	self.frames += 1;
	if (self.frames == 20 || self.frames == 40 || self.frames == 60)
		self.SendFlags = 1;
	if (self.frames != 50)
		return;
	if (cvar("case") == 2) {
		WriteByte(MSG_MULTICAST, SVC_CGAMEPACKET);
		WriteByte(MSG_MULTICAST, 9);
		WriteByte(MSG_MULTICAST, 1);
		multicast('0 0 0', 3);
	} else if (cvar("case") == 3) {
		spark();
		begin_effect(101);
		WriteShort(MSG_ALL, 3000);
	} else if (cvar("case") == 4) {
		begin_effect(102);
		spark();
	} else if (cvar("case") == 5)
		stuffcmd(self, "set version 25\nalias first cmd one\nfirst\ncmd two $version; cmd three\n");
};
