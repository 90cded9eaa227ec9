// Has some of every kind of state that a saved game keeps, and prints it in each frame.
#define OWN_FRAMES
#define OWN_CLIENTS
#include "common.qh"

float() random = #7;
void(vector from, vector to, float kind, entity ignore) traceline = #16;
void(float style, string pattern) lightstyle = #35;
void(entity e) makestatic = #69;
float(string name, float mode) fopen = #110;
void(float file) fclose = #111;
string(float file) fgets = #112;
void(float file, string text, ...) fputs = #113;
string(string text, ...) strcat = #115;
void(float seconds) sleep = #212;
float(float buckets) hash_createtab = #287;
void(float table, string key, float value, float flags) hash_add = #289;
float(float table, string key) hash_get = #290;
float(string text) tokenize = #441;
string(float index) argv = #442;
entity() spawnclient = #454;
float() buf_create = #460;
string(float buffer, float index) bufstr_get = #466;
void(float buffer, float index, string text) bufstr_set = #467;

#define FLOAT_REPLACING 258

string kept, parm_string;
float frames, buffer, table, diary, naps, ready;
entity older, newer, bot;

void() nap = {
	local float count;
	for (count = 100; count > 0; count++) {
		naps = count;
		sleep(0.03);
	}
};

entity() box = {
	local entity e;
	e = spawn();
	e.solid = SOLID_BBOX;
	setsize(e, '-8 -8 -8', '8 8 8');
	setorigin(e, '200 128 64');
	return e;
};

void() worldspawn = {
	local entity e;
	precache_sound("hum.wav");
	lightstyle(3, "azaz");
	e = spawn();
	makestatic(e);
	newer = box();
	older = box();
	setorigin(newer, newer.origin);
	older.think = nap;
	older.nextthink = 0.1;
};

void(string text) CSEv_keep_s = {
	kept = strcat(text, "!");
	buffer = buf_create();
	bufstr_set(buffer, 2, text);
	table = hash_createtab(8);
	tokenize("one two three");
	diary = fopen("diary", 2);
	cvar_set("sv_gravity", "123");
	cvar_set("mood", "calm");
	serverflags = 6;
	bot = spawnclient();
	ready = 1;
};

void() CSEv_kept = { print(sprintf("%d", kept == strcat(bufstr_get(buffer, 2), "!"))); };
void() CSEv_diary = { fclose(diary); diary = fopen("diary", 0); print(fgets(diary), "\n"); };

void() StartFrame = {
	local entity e;
	if (!ready)
		return;
	frames++;
	// The slot that this gets depends on when each was freed.
	e = spawn();
	remove(e);
	hash_add(table, "sum", hash_get(table, "sum") + frames, FLOAT_REPLACING);
	fputs(diary, ftos(frames));
	traceline('128 128 64', '300 128 64', 0, world);
	print(sprintf("%s %g: time %g, random %g, slot %g, ", mapname, frames, time, random(), num_for_edict(e)));
	print(sprintf("sum %g, naps %g, %s, hit %g, ", hash_get(table, "sum"), naps, argv(1), trace_ent == older));
	print(sprintf("gravity %g, flags %g, bot %g\n", cvar("sv_gravity"), serverflags, num_for_edict(bot)));
};

void() PlayerPreThink = {};
void() PlayerPostThink = {};
void() SetNewParms = { parm1 = 1; };
void() SetChangeParms = { parm1 += 1; };
void() ClientConnect = { print(sprintf("ClientConnect %g, parm1 %g\n", num_for_edict(self), parm1)); };
void() PutClientInServer = {};
void() ClientDisconnect = { print(sprintf("ClientDisconnect %g\n", num_for_edict(self))); };
void() RestoreGame = { print("RestoreGame\n"); };
