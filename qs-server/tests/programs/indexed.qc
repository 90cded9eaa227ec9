// Changes entities at random, in every way that a program can, and holds each search to a plain loop.
#pragma target fte
#include "common.qh"

float() chance = #7;
float(float x) floor = #37;
entity(entity after, .string field, string text) find = #18;
entity(vector centre, float radius) findradius = #22;
entity(entity e) nextent = #47;
entity(entity after, .float field, float value) findfloat = #98;
string(string first, string second) strcat = #115;
string(string text, float start, float length) substring = #116;
string(int bytes) memalloc = #384;
void(string to, string from, int bytes) memcpy = #386;
void(entity from, entity to) copyentity = #400;
entity(.string field, string text) findchain = #402;
entity(.float field, float value) findchainfloat = #403;
entity(entity after, .float field, float bits) findflags = #449;
entity(.float field, float bits) findchainflags = #450;
float(entity e) wasfreed = #353;
entity(float number) edict_num = #459;

#define FINDABLE_NONSOLID 16384

.string label;
.float amount;
string buffer;
float infinity, hits, misses;

union { float number; string text; int bits; } word;

int(float number) bits_of = { word.number = number; return word.bits; };
int(string text) address_of = { word.text = text; return word.bits; };
float(float n) pick = { return floor(chance() * n); };

string() constant = {
	local float n = pick(4);
	if (n == 0) return "door";
	if (n == 1) return "dove";
	if (n == 2) return "";
	return "item";
};

string() any_text = {
	local float n = pick(8);
	local string null;
	if (n == 0) return null;
	if (n == 1) return buffer;
	if (n == 2) return strcat("do", "or");
	if (n == 3) return substring(strcat("an ", "item"), 3, 4);
	if (n == 4) return strcat("t", ftos(pick(30)));
	return constant();
};

float() any_number = {
	local float n = pick(40);
	if (n == 0) return -1 / infinity;
	if (n == 1) return infinity - infinity;
	if (n == 2) return infinity;
	return n - 8;
};

// Whole numbers, so that sums are the same in 32 bits and in 64.
float(float most) any_length = {
	local float n = pick(300);
	if (n == 0) return infinity - infinity;
	if (n == 1) return 1000000;
	return pick(2 * most) - most + (n < 30) * 8192;
};

vector(float most) any_vector = {
	local vector v;
	v_x = any_length(most);
	v_y = any_length(most);
	v_z = any_length(most / 8);
	return v;
};

void(float writes_constants) change = {
	local float n = pick(18);
	local entity e = edict_num(40 + pick(600)), from;
	local float *number;
	local string *text;
	if (!e || wasfreed(e)) {
		e = spawn();
		e.solid = pick(4) > 0;
		e.origin = any_vector(1500);
	}
	if (n == 0) remove(e);
	else if (n == 1) e.classname = any_text();
	else if (n == 2) e.label = any_text();
	else if (n == 3) { text = &e.label; *text = any_text(); }
	else if (n == 4) e.amount = any_number();
	else if (n == 5) e.health = any_number();
	else if (n == 6) { number = &e.amount; *number = any_number(); }
	else if (n == 7) setorigin(e, any_vector(1500));
	else if (n == 8) e.origin_y = any_length(1500);
	else if (n == 9) { number = &e.mins_x; *number = any_length(600); }
	else if (n == 10) e.maxs = any_vector(600);
	else if (n == 11) e.mins = any_vector(40);
	else if (n == 12) memcpy(buffer, constant(), 5i);
	else if (n == 13) { from = nextent(e); if (from) copyentity(from, e); }
	else if (n == 14 && e.label == strcat("do", "or") && (writes_constants || address_of(e.label) < 0i))
		memcpy(e.label, "dove", 4i);
	else if (n == 15) e.label = strcat("do", "or");
	else if (n == 16) e.solid = pick(2);
	else if (n == 17) e.flags = pick(2) * FINDABLE_NONSOLID;
};

enum { TEXT, CHAINED_TEXT, BITS, NUMBER, FLAGS, TO_BOX, TO_CENTRE };
var .string text_field;
var .float number_field;
string wanted_text;
float wanted_number;
vector centre;

float(float point, float low, float high) beyond = {
	if (point < low) return point - low;
	if (point < high) return 0;
	return point - high;
};

float(float kind, entity e) is_wanted = {
	local vector gap;
	local float value = e.number_field;
	if (kind == TEXT) return e.text_field == wanted_text;
	if (kind == CHAINED_TEXT) return address_of(e.text_field) ? e.text_field == wanted_text : 0;
	if (kind == BITS) return (float)(bits_of(value) == bits_of(wanted_number));
	if (kind == NUMBER) return value == wanted_number;
	if (kind == FLAGS) return (value & wanted_number) != 0;
	if (kind == TO_BOX) {
		gap = centre - e.origin;
		gap_x = beyond(gap_x, e.mins_x, e.maxs_x);
		gap_y = beyond(gap_y, e.mins_y, e.maxs_y);
		gap_z = beyond(gap_z, e.mins_z, e.maxs_z);
	} else
		gap = centre - (e.origin + (e.mins + e.maxs) * 0.5);
	return (e.solid || (e.flags & FINDABLE_NONSOLID)) && !(gap * gap > wanted_number * wanted_number);
};

entity(float kind, entity e) next_wanted = {
	for (e = nextent(e); e && !is_wanted(kind, e); e = nextent(e))
		misses++;
	return e;
};

void(float kind, entity after, entity found) check_next = {
	if (found != next_wanted(kind, after))
		error(sprintf("search %g found entity %g\n", kind, num_for_edict(found)));
	hits += found != world;
};

void(float kind, entity last) check_chain = {
	local entity e, before = world;
	for (e = next_wanted(kind, world); e; e = next_wanted(kind, e)) {
		if (e.chain != before || num_for_edict(e) > num_for_edict(last))
			error(sprintf("search %g did not chain entity %g\n", kind, num_for_edict(e)));
		before = e;
		hits++;
	}
	if (last != before)
		error(sprintf("search %g chained entity %g\n", kind, num_for_edict(last)));
	for (e = last; e; e = before) {
		before = e.chain;
		e.chain = e;
	}
};

void() search = {
	local entity after = edict_num(pick(2) * pick(600));
	if (pick(2)) text_field = label; else text_field = classname;
	if (pick(2)) number_field = amount; else number_field = health;
	wanted_text = any_text();
	wanted_number = any_number();
	check_next(TEXT, after, find(after, text_field, wanted_text));
	check_chain(CHAINED_TEXT, findchain(text_field, wanted_text));
	check_next(BITS, after, findfloat(after, number_field, wanted_number));
	check_chain(NUMBER, findchainfloat(number_field, wanted_number));
	check_next(FLAGS, after, findflags(after, number_field, wanted_number));
	check_chain(FLAGS, findchainflags(number_field, wanted_number));
	centre = any_vector(1500);
	wanted_number = any_length(500);
	cvar_set("sv_gameplayfix_findradiusdistancetobox", "1");
	check_chain(TO_BOX, findradius(centre, wanted_number));
	cvar_set("sv_gameplayfix_findradiusdistancetobox", "0");
	check_chain(TO_CENTRE, findradius(centre, wanted_number));
};

void() worldspawn = {
	infinity = 100000000000000000000.0;
	infinity *= infinity;
	buffer = memalloc(8i);
};

// Prints whether the searches both found and passed over many entities.
void(float writes_constants) CSEv_round_f = {
	local float turn, n;
	hits = misses = 0;
	for (turn = 0; turn < 8; turn++) {
		for (n = pick(200); n > 0; n--)
			change(writes_constants);
		search();
	}
	// Enough for a collection, after which strings' values are used again.
	for (n = 0; n < 5000; n++)
		ftos(n);
	print(ftos(hits > 10 && misses > 100));
};
