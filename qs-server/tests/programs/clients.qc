// Sounds, effects and bots, each on a player's request.
#include "common.qh"

void(entity e, float channel, string name, float volume, float attenuation, ...) sound = #8;
void(vector at, vector direction, float colour, float count) particle = #48;
float(string name) particleeffectnum = #335;
void(float effect, entity owner, vector from, vector to) trailparticles = #336;
void(float effect, vector at) pointparticles = #337;
void(vector at, ...) te_gunshot = #418;
void(entity owner, vector from, vector to) te_lightning1 = #428;
void(entity e) dropclient = #453;
entity() spawnclient = #454;
float(entity e) clienttype = #455;
entity(float number) edict_num = #459;

#define AT '1 2 3'

void() worldspawn = { precache_sound("a.wav"); };

void() CSEv_sounds = {
	sound(self, 1, "a.wav", 1, 1);
	sound(self, 1, "a.wav", 0.5, 2);
	sound(self, 9, "a.wav", 1, 1, 50);
};

void() CSEv_whisper = {
	msg_entity = self;
	sound(self, 1, "a.wav", 1, 1, 100, 256);
};

void() CSEv_effects = {
	te_gunshot(AT);
	te_gunshot(AT, 3);
	te_lightning1(self, AT, AT);
	particle(AT, '1 0 -1', 73, 5);
	pointparticles(particleeffectnum("spark"), AT);
	trailparticles(particleeffectnum("spark"), self, AT, AT);
};

void() CSEv_hire = {
	entity bot = spawnclient();
	bot.netname = "B";
	bot.frags = 3;
};

void() CSEv_fire = { dropclient(edict_num(2)); };
void() CSEv_ask = { print(ftos(clienttype(edict_num(2)))); };
