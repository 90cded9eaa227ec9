// A CSQC for the demo's server, which tries the client's builtins at the console's word.
#include "client.qc"

.float modelindex, solid, movetype, nextthink;
.vector mins, maxs, velocity;
.void() think;
float time, trace_fraction;
vector trace_endpos;
entity trace_ent;

void(entity e, vector place) setorigin = #2;
void(entity e, string model) setmodel = #3;
void(entity e, vector low, vector high) setsize = #4;
entity() spawn = #14;
void(vector from, vector to, float how, entity mover) traceline = #16;
string(vector v) vtos = #27;
float(float x) rint = #36;
float(string name, float mode) fopen = #110;
void(float file) fclose = #111;
string(float file) fgets = #112;
void(float file, string text) fputs = #113;
float(string to, string text) sendpacket = #242;
vector(vector screen) unproject = #310;
vector(vector point) project = #311;
vector(string name) drawgetimagesize = #318;
void(vector place, float code, vector size) drawcharacter = #320;
void(vector place, string name, vector size) drawpic = #322;
float(string text, float codes, vector size) stringwidth = #327;
float(float stat) getstatf = #331;
string(float index) modelnameforindex = #334;
void(string text, ...) print = #339;
string(float key) getkeybind = #342;
void(entity e) runstandardplayerphysics = #347;
string(float slot, string key) getplayerkeyvalue = #348;
void(string name) registercommand = #352;
string(string key) serverkey = #354;
string() getentitytoken = #355;
float(string url, float id) uri_get = #513;
string(string command) findkeysforcommand = #521;

float zero;

void() CSQC_Init = { registercommand("probe"); };

void() CSQC_WorldLoaded = { print("the map begins ", getentitytoken(), " ", getentitytoken(), "\n"); };

void() think_once = { print("an entity thinks\n"); };

vector(vector v) rounded =
{
	v_x = rint(v_x); v_y = rint(v_y); v_z = rint(v_z);
	return v;
};

void() probe =
{
	local entity box, walker;
	local vector eye;

	print("sizes ", vtos(drawgetimagesize("gfx/badge")), vtos(drawgetimagesize("absent")), "\n");
	print("width ", ftos(stringwidth("^1ab^^", 1, '10 10 0')), "\n");
	print("keys", findkeysforcommand("+attack"), ", ", getkeybind(113), "\n");
	print("leader ", getplayerkeyvalue(-1, "name"), " on ", serverkey("map"), ", health ", ftos(getstatf(0)), "\n");
	getstatf(300);

	eye = player.origin + '0 0 22';
	print("ahead is at ", vtos(rounded(project(eye + v_forward * 100))), "\n");
	print("there and back ", vtos(rounded(unproject(project(eye + '50 20 10')) - eye)), "\n");

	box = spawn();
	setmodel(box, strcat("maps/", "vault.bsp"));
	print("own model ", ftos(box.modelindex < 0), " ", modelnameforindex(box.modelindex), "\n");
	setsize(box, '-4 -4 -4', '4 4 4');
	box.solid = 2;
	setorigin(box, eye + '20 0 0');
	traceline(eye, eye + '40 0 0', 0, player);
	print("met the box ", ftos(trace_ent == box), " after ", ftos(rint(trace_fraction * 40)), "\n");
	box.solid = 0;
	box.think = think_once;
	box.nextthink = time + 0.02;

	walker = spawn();
	setsize(walker, '-16 -16 -24', '16 16 32');
	setorigin(walker, player.origin + '0 0 20');
	input_timelength = 0.1;
	runstandardplayerphysics(walker);
	print("falls at ", ftos(rint(walker.velocity_z)), "\n");

	R_EndPolygon();
	drawpic('4 5 0', "gfx/badge", '24 10 0');
	drawcharacter('0 40 0', 104, '8 8 0');
	drawcharacter('8 40 0', 105, '8 8 0');
	drawstring('0 0 0' * (1 / zero), "lost", '8 8 0', '1 1 1', 1, 0);
};

void() escape =
{
	local float file;

	print("sent ", ftos(sendpacket("127.0.0.1:9", "hello")), " ", ftos(uri_get("http://127.0.0.1:9/", 1)), "\n");
	print("outside ", ftos(fopen("../outside.txt", 2)), "\n");
	file = fopen("note.txt", 2);
	fputs(file, "kept in memory\n");
	fclose(file);
	print(fgets(fopen("note.txt", 0)), "\n");
};

float(string line) CSQC_ConsoleCommand =
{
	if (line == "probe")
		probe();
	else if (line == "escape")
		escape();
	else if (line == "flood")
		while (1)
			drawpic('0 0 0', "flood", '1 1 0');
	else
		return 0;
	return 1;
};

float(float event, float key) CSQC_InputEvent =
{
	print("key ", ftos(key), " event ", ftos(event), "\n");
	return key == 119;
};
