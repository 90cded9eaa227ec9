// Spends all but a few hundred thousand turns of the runaway budget, and then searches.
#include "common.qh"

entity(entity after, .string field, string text) find = #18;
entity(vector centre, float radius) findradius = #22;
float(string text) strlen = #114;
float(string text) stof = #81;
string(string first, string second) strcat = #115;

void() worldspawn = {};

void(float kind) CSEv_search_f = {
	local float n;
	local string mebibyte;
	for (n = 0; n < 3200; n++)
		spawn();
	mebibyte = "a";
	for (n = 0; n < 20; n++)
		mebibyte = strcat(mebibyte, mebibyte);
	for (n = 0; n < 5716; n++)
		stof(mebibyte);
	for (n = 0; n < 10000; n++) {
		if (kind == 1)
			find(world, classname, "nothing");
		else if (kind == 2)
			findradius('0 0 0', 1);
		else
			strlen("");
	}
};
