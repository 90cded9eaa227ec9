// A crate, entity 33, whose update is made in many ways. `sv NAME` runs the function NAME on it.
#include "common.qh"

float(float x) floor = #37;
void(float to, float value) WriteCoord = #56;
void(float to, string value) WriteString = #58;
string(string a, string b) strcat = #115;
void(string name) callfunction = #605;

.float(entity to, float bits) SendEntity;
.float() customizeentityforclient;
.float SendFlags, pvsflags;
.float weight, glow, unsent, is_open, contents, secret;
entity crate;

void(float tag, vector v) write_flat = {
	WriteCoord(MSG_ENTITY, v_x);
	WriteCoord(MSG_ENTITY, v_y);
};

void(entity e) write_weight = {
	local float pounds;
	pounds = floor(e.weight) * 2;
	if (pounds > 255)
		pounds = 255;
	WriteByte(MSG_ENTITY, pounds);
};

float(entity to, float bits) send = {
	WriteByte(MSG_BROADCAST, self.unsent);
	if (bits & 1) {
		write_flat(self.unsent, self.origin + '1 1 1');
		write_weight(self);
		WriteString(MSG_ENTITY, self.netname);
		WriteByte(MSG_ENTITY, self.owner.health);
		WriteByte(MSG_ENTITY, self.secret);
	}
	if (bits & 2) {
		WriteByte(MSG_ENTITY, self.glow);
		if (self.is_open)
			WriteByte(MSG_ENTITY, self.contents);
	}
	return 1;
};

float() dress = { self.secret = num_for_edict(other); return 1; };

void() worldspawn = {
	crate = spawn();
	crate.classname = crate.netname = "crate";
	crate.owner = spawn();
	crate.is_open = 1;
	crate.SendEntity = send;
	crate.customizeentityforclient = dress;
	setorigin(crate, '128 128 24');
};

float(string name) ConsoleCmd = { self = crate; callfunction(name); return 1; };

void() load = { self.weight = 3; };
void() rename = { self.netname = strcat("big ", "box"); };
void() hurt_owner = { self.owner.health = -5; };
void() shove = { setorigin(self, '128 130 24'); };
void() launch = { self.movetype = 5; self.velocity = '10 0 0'; };
void() wrong_bit = { self.glow = 1; self.SendFlags = 1; };
void() restate = { self.weight = self.weight; };

void() lift = { setorigin(self, '128 128 30'); };
void() tinker = { self.unsent = 1; self.netname = strcat("cra", "te"); };
void() flag_all = { self.SendFlags = 3; };
void() flag_later = { self.glow = 2; self.think = flag_all; self.nextthink = time + 0.1; };
void() shut = { self.is_open = 0; self.contents = 9; self.SendFlags = 2; };
void() stow = { self.pvsflags = 128; setorigin(self, '1400 128 24'); self.SendFlags = 1; };
void() replace = { remove(self); crate = spawn(); crate.weight = 8; };
