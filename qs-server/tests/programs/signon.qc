// Static entities and sounds, each destination of a write, and animation.
#include "common.qh"

void(entity e) makestatic = #69;
void(vector origin, string name, float volume, float attenuation) ambientsound = #74;
void(vector origin, float audience) multicast = #82;
void(float to, float value) WriteCoord = #56;
void(float to, float value) WriteAngle = #57;
void(entity player, string text) centerprint = #73;

float dimension_send;
.float dimension_see, frame1time;
.float(entity to, float bits) SendEntity;
entity dancer;

void() worldspawn = {
	local entity torch;
	local float n;
	for (n = 1; n <= 256; n++)
		precache_sound(ftos(n));
	ambientsound('1 2 3', "1", 1, 3);
	ambientsound('1 2 3', "256", 0.5, 1);
	torch = spawn();
	torch.modelindex = 2;
	torch.frame = 3;
	torch.skin = 4;
	torch.origin = '0.0625 -0.0625 100';
	torch.angles = '0 90 -90';
	makestatic(torch);
};

void() SV_RunClientCommand = {};

void(vector to) CSEv_move_v = { setorigin(self, to); };
void(float dimensions) CSEv_see_f = { self.dimension_see = dimensions; };

void(float audience, float dimensions) CSEv_multicast_ff = {
	dimension_send = dimensions;
	msg_entity = self;
	WriteByte(MSG_MULTICAST, 200 + audience);
	multicast('128 128 24', audience);
};

void() CSEv_write = {
	msg_entity = self;
	centerprint(self, "first");
	WriteByte(MSG_ONE, 1);
	WriteCoord(MSG_ONE, 1);
	WriteByte(MSG_ALL, 2);
	WriteAngle(MSG_ALL, 90);
	WriteByte(MSG_BROADCAST, 3);
	centerprint(self, "last");
};

void() CSEv_stray = { WriteByte(MSG_ENTITY, 1); };

float(entity to, float bits) send = { return 1; };
void() dance = { self.frame1time += 2 * frametime; self.nextthink = time + frametime; };

void() CSEv_dancer = {
	if (dancer)
		remove(dancer);
	dancer = spawn();
	dancer.SendEntity = send;
	dancer.frame = 4;
	dancer.think = dance;
	dancer.nextthink = 0.1;
	setorigin(dancer, self.origin);
	// It animates too, but sends nothing.
	spawn().frame1time = 1;
};
