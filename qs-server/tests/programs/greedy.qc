// Each function takes something without end. `sv NAME` runs one.
#define OWN_CLIENTS
#include "common.qh"

float(string name, float mode) fopen = #110;
string(string first, string second) strcat = #115;
float(float seconds) fork = #210;
float(float size) hash_createtab = #287;
void(float table, string key, string value) hash_add = #289;
float(float bytes) memalloc = #384;
float() buf_create = #460;
float(float buffer, string text, float at_end) bufstr_add = #468;
void(string name) callfunction = #605;
float(float x) ftoi = #0;
void(entity player, string text) sprint = #24;
void(float style, string pattern) lightstyle = #35;

void() coredump = #28;
void(float to, string text) WriteString = #58;
void(entity e) makestatic = #69;
void(vector at, string name, float volume, float attenuation) ambientsound = #74;
void(vector at, float to) multicast = #82;
void(entity player, string statement) redirectcmd = #101;
void(entity player, string key, string value) forceinfokey = #213;
void(entity e) runstandardplayerphysics = #347;
float(string pattern, float flags, float quiet) search_begin = #444;
entity(float number) edict_num = #459;
void(float file) fclose = #111;
float(string name) loadfromfile = #530;
float(string name) precache_vwep_model = #532;
float(float file, float size) fsize = #0;
.float() SendEntity;
.float pvsflags;
float input_timelength;
string parm_string, carried;

void() worldspawn = {
	local float n;
	for (n = 0; n < cvar("held_weapons"); n++)
		print(ftos(precache_vwep_model(ftos(n))), " ");
};
float(string line) ConsoleCmd = { callfunction(line); return 1; };

string() mebibyte = {
	local float n;
	local string text;
	text = "a";
	for (n = 0; n < 20; n++)
		text = strcat(text, text);
	return text;
};

void() one_string = { local string text; text = "a"; while (1) text = strcat(text, text); };
void() many_strings = { local string text; text = mebibyte(); while (1) spawn().netname = strcat(text, "b"); };
void() one_buffer = { local float buffer; local string text; buffer = buf_create(); text = mebibyte(); while (1) bufstr_add(buffer, text, 1); };
void() many_buffers = { while (1) buf_create(); };
void() one_table = { local float table; local string text; table = hash_createtab(8); text = mebibyte(); while (1) hash_add(table, ftos(time++), text); };
void() heap = { while (1) memalloc(ftoi(8000000)); };
void() entities = { while (1) spawn(); };
void() files = { while (1) fopen("notes.txt", 2); };
void() threads = { while (!fork(10)) {} };
void() models = { while (1) precache_model(ftos(time++)); };
void() one_name = { precache_model(mebibyte()); };
void() one_message = { WriteString(MSG_ALL, mebibyte()); };
void() signon = { while (1) { WriteString(MSG_MULTICAST, "a message of a few dozen bytes, to get there sooner"); multicast('0 0 0', 8); } };
void() static_entities = { local entity e; e = spawn(); while (1) makestatic(e); };
void() static_sounds = { precache_sound("a"); while (1) ambientsound('0 0 0', "a", 1, 1); };
void() one_style = { lightstyle(1, mebibyte()); };
void() redirections = { while (1) redirectcmd(edict_num(1), "status"); };
void() one_redirection = { redirectcmd(edict_num(1), mebibyte()); };
void() info = { while (1) forceinfokey(edict_num(1), ftos(time++), sprintf("%9000g", 1)); };
void() one_move = { input_timelength = 61; runstandardplayerphysics(spawn()); };
void() searches = { while (1) search_begin("*.none", 0, 1); };
void() patterns = { local string text; text = "a"; while (1) search_begin(text = strcat(text, ":a"), 16, 1); };
void() open_bytes = { local float file; while (1) { file = fopen("big", 2); fsize(file, ftoi(60000000)); } };
void() entity_text = { local float file; file = fopen("big", 2); fsize(file, ftoi(17000000)); fclose(file); loadfromfile("data/big"); };

void() SetNewParms = {};
void() SetChangeParms = { parm_string = carried; };
void() ClientConnect = {};
void() PutClientInServer = {};
void() ClientDisconnect = {};

// These do not end the level at once.
void() long_print = { sprint(edict_num(1), mebibyte()); };
void() long_parms = { local string text; text = mebibyte(); carried = strcat(text, text);  };
void() long_dump = { local float n; local string text; text = mebibyte(); for (n = 0; n < 99; n++) spawn().netname = text; coredump(); };
float() send_nothing = { return 1; };
void() long_class = { local entity e; e = spawn(); e.classname = mebibyte(); e.pvsflags = 3; e.SendEntity = send_nothing; };
