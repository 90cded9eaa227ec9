// Sets the fields and calls the builtins whose effects a player is handed.
#include "common.qh"

void(entity e, float channel, string name, float volume, float attenuation) sound = #8;
void(float style, string pattern, vector colour) lightstyle = #35;
void(vector origin, vector direction, float colour, float count) particle = #48;
void(entity player, string text) centerprint = #73;
void(entity player, string key, string value) forceinfokey = #213;
float(string name) particleeffectnum = #335;
void(entity e, float channel) stopsound = #0;

float dimension_default;
.float Version, uniquespawnid, drawflags, dimension_solid, dimension_hit;
.vector movement;
.float(entity to, vector bits) SendEntity;
entity lamp;

float(entity to, vector bits) send = {
	print(sprintf("send %g: %d %d %d\n", num_for_edict(self), bits_x, bits_y, bits_z));
	WriteByte(MSG_ENTITY, 10);
	return 1;
};

void() worldspawn = {
	precache_sound("hum.wav");
	lightstyle(3, "az", '1 0 0.5');
};

void() SV_RunClientCommand = {};

void(float linked, float dimensions) CSEv_lamp_ff = {
	dimension_default = dimensions;
	lamp = spawn();
	lamp.SendEntity = send;
	if (linked)
		setorigin(lamp, self.origin);
};
void() CSEv_remove = { remove(lamp); };
void() CSEv_fields = {
	print(sprintf("%g %g %g ", lamp.Version, lamp.uniquespawnid, lamp.drawflags));
	print(sprintf("%g %g\n", lamp.dimension_solid, lamp.dimension_hit));
};

void(entity e) CSEv_mark_e = { e.armorvalue = 7; };

void() CSEv_stand = {
	self.view_ofs = '0 0 22';
	self.velocity = '1 2 3';
	self.flags = FL_ONGROUND;
};
void(float kind) CSEv_face_f = {
	self.angles = '10 20 30';
	self.v_angle = '40 50 60';
	self.fixangle = kind;
};
void() CSEv_hush = { stopsound(self, 2); };
void() CSEv_view = { print(sprintf("%v, %v, %g\n", self.v_angle, self.movement, self.fixangle)); };

void() CSEv_fanfare = {
	sound(self, 2, "hum.wav", 1, 1);
	particle(self.origin, '0 0 1', 73, 20);
	centerprint(self, "ta-da");
	particleeffectnum("spark");
};
void() CSEv_dress = {
	forceinfokey(self, "shoes", "red");
	forceinfokey(self, "hat", "tall");
};

void(float bits) CSEv_whole_i = { print(sprintf("%i\n", bits)); };
void(string text) CSEv_fail_s = { error(text); print("went on\n"); };
