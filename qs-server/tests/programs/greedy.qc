// Each function takes something without end. `sv NAME` runs one.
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

void() worldspawn = {};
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
