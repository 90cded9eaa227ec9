// Endless loops round costly builtins, and crowds that make a frame costly.
#include "common.qh"

void(vector from, vector to, float kind, entity mover) traceline = #16;
entity(vector centre, float radius) findradius = #22;
void() coredump = #28;
void(entity e, entity ignore) tracetoss = #64;
void(float distance) movetogoal = #67;
float(string name) checkextension = #99;
float(string name, float mode) fopen = #110;
void(float file) fclose = #111;
string(float file) fgets = #112;
float(string name) addprogs = #202;
void(entity e) runstandardplayerphysics = #347;
float(string pattern, float flags, float quiet) search_begin = #444;
void(float search) search_end = #445;
float() buf_create = #460;
void(float buffer, string pattern) buf_cvarlist = #517;
float(string text) loadfromdata = #529;
float(entity e, vector move, vector turn) pushmove = #0;
void(entity e, vector goal, float denied, void() then) route_calculate = #0;

.float gravity;
float rounds, input_timelength;

void() worldspawn = {};
void() nothing = {};
void() again = { self.nextthink = time + 0.001; };

// Gives the last of `count` entities, which all stand in one place.
entity(float count, float how, float kind) crowd = {
	local entity e;
	for (; count > 0; count--) {
		e = spawn();
		e.movetype = how;
		e.solid = kind;
		e.touch = nothing;
		e.velocity = '0 0 1';
		e.think = again;
		setsize(e, '-8 -8 -8', '8 8 8');
		setorigin(e, '128 128 64');
	}
	return e;
};

#define FOR_EVER for (rounds = 1; rounds; rounds++)

void() loop_traceline = { FOR_EVER traceline('128 128 64', '900 128 64', 0, world); };
void() loop_crowded_trace = { crowd(200, 0, 2); loop_traceline(); };
void() loop_tracetoss = { self = crowd(1, 0, 0); self.gravity = 0.0001; FOR_EVER tracetoss(self, world); };
void() loop_movetogoal = { self = crowd(1, 4, 0); FOR_EVER { self.flags = 512; movetogoal(8); } };
void() loop_player_physics = { self = crowd(1, 3, 0); input_timelength = 1; FOR_EVER runstandardplayerphysics(self); };
void() loop_pushmove = { crowd(300, 6, 0); self = spawn(); FOR_EVER pushmove(self, '0 0 1', '0 0 0'); };
void() loop_findradius = { crowd(200, 0, 2); FOR_EVER findradius('128 128 64', 100); };
void() loop_route = { self = crowd(1, 0, 0); FOR_EVER route_calculate(self, '900 128 24', 0, nothing); };
void() loop_loadfromdata = { FOR_EVER loadfromdata("{ health 1 frags 2 skin 3 }"); };
void() loop_print = { FOR_EVER print("a"); };
void() loop_coredump = { crowd(200, 0, 0); FOR_EVER coredump(); };
void() loop_checkextension = { FOR_EVER checkextension("FRIK_FILE"); };
void() loop_cvarlist = { local float buffer; buffer = buf_create(); FOR_EVER buf_cvarlist(buffer, "none"); };
void() loop_search = { FOR_EVER search_end(search_begin("*.none", 0, 1)); };
void() loop_read = { local float file; FOR_EVER { file = fopen("big.txt", 0); fgets(file); fclose(file); } };
void() loop_write = { FOR_EVER fclose(fopen("notes", 2)); };
void() loop_addprogs = { FOR_EVER addprogs("big.txt"); };

void() fallers = { crowd(60, 5, 2); };
void() triggers = { crowd(60, 0, 1); force_retouch = 9; };
void() pushers = {
	local float n;
	crowd(100, 6, 0);
	for (n = 0; n < 100; n++) {
		self = crowd(1, 7, 0);
		setorigin(self, '900 128 64');
		self.nextthink = 100;
	}
};
void() thinkers = { local float n; for (n = 0; n < 20; n++) { self = crowd(1, 0, 0); self.nextthink = 1; } };

// Each think stays within its own budget.
void() brood = { local float n; for (n = 0; n < 50000; n++) self.nextthink = time + 0.15; };
void() brooders = {
	local float n;
	for (n = 0; n < 3; n++) { self = crowd(1, 0, 0); self.think = brood; self.nextthink = 1; }
};
