// Does with files and entities whatever its requests say, and prints the results.
#include "common.qh"

float(string name, float mode, ...) fopen = #110;
void(float file) fclose = #111;
string(float file) fgets = #112;
void(float file, string text, ...) fputs = #113;
float(entity e) wasfreed = #353;
float(string pattern, float flags, float quiet) search_begin = #444;
float(float search) search_getsize = #446;
string(float search, float index) search_getfilename = #447;
entity(float number) edict_num = #459;
float() buf_create = #460;
float(float buffer, string text, float at_end) bufstr_add = #468;
float(float file, float buffer, ...) buf_writefile = #536;
void(float file, entity e) writetofile = #606;
float(string from, string to) fcopy = #650;
float(string from, string to) frename = #651;
float(string name) fremove = #652;
float(string name) fexists = #653;

float file;
entity last;

void(float x) show = { print(ftos(x), " "); };
void() worldspawn = {};

void(string name, float mode) CSEv_open_sf = { file = fopen(name, mode); };
void(string name, float bytes) CSEv_map_sf = { file = fopen(name, 6, bytes); };
void() CSEv_close = { fclose(file); };
void(string text) CSEv_put_s = { fputs(file, text); };
void() CSEv_get = {
	local string line;
	line = fgets(file);
	if (line) print("<", line, "> "); else print("null ");
};
void(string from, string to) CSEv_copy_ss = { show(fcopy(from, to)); };
void(string from, string to) CSEv_rename_ss = { show(frename(from, to)); };
void(string name) CSEv_remove_s = { show(fremove(name)); };
void(string name) CSEv_exists_s = { show(fexists(name)); };
void(string pattern) CSEv_list_s = {
	local float search, i;
	search = search_begin(pattern, 0, 1);
	for (i = 0; i < search_getsize(search); i++)
		print(search_getfilename(search, i), " ");
};
void() CSEv_lines = {
	local float buffer;
	buffer = buf_create();
	bufstr_add(buffer, "a", 1);
	bufstr_add(buffer, "b", 1);
	bufstr_add(buffer, "c", 1);
	buf_writefile(file, buffer);
	buf_writefile(file, buffer, 1, 1);
};
void() CSEv_describe = { last = spawn(); last.netname = "crate"; writetofile(file, last); };

void() CSEv_leak = { while (1) fopen("leak", 2); };
void(string piece) CSEv_flood_s = { while (1) fputs(file, piece); };
float copies;
void() CSEv_clutter = { local float i; for (i = 0; i < 4000; i++) fcopy("seed", ftos(copies++)); };

void(float number) CSEv_spawn_f = { do last = spawn(); while (num_for_edict(last) < number); };
void(entity e) CSEv_free_e = { remove(e); };
void(entity e, string text) CSEv_putas_es = { self = e; fputs(file, text); };

// A method that calls no builtin.
void() heal = { self.health += 1; };
void(entity e) CSEv_runas_e = { local entity old; old = self; self = e; heal(); self = old; };

void(float number) CSEv_translate_f = { show(num_for_edict(edict_num(number))); };
void(entity e, float number) CSEv_point_ef = { e.enemy = edict_num(number); };
void(entity e) CSEv_enemy_e = { show(num_for_edict(e.enemy)); };
void(entity e) CSEv_freed_e = { show(wasfreed(e)); };
