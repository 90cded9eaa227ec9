// Prints what the engine's rarer hooks are given, and does what `sv WORD` asks. The tests give it
// QuakeWorld's checksum.
#define OWN_CLIENTS
#include "common.qh"

void(vector from, vector to, float kind, entity mover) traceline = #16;
void(entity to, float level, string text) sprint = #24;
void(entity to, string text) centerprint = #73;
string(entity e, string key) infokey = #80;
string(string info, string key) infoget = #227;
void(entity e, string line) clientcommand = #440;
string(float index) argv = #442;
entity(float number) edict_num = #459;
float(float model) skel_create = #263;
void(float skeleton, float bone, vector origin, vector forward, vector right, vector up) skel_set_bone = #271;
void(string label, string picture, float x, float y, float zone) showpic = #104;
void(string label, float x, float y, float zone, entity player) movepic = #106;
string(string text) readcmd = #0;
void(entity to, string heading, float choices) ex_prompt = #0;
void(entity to, string text, float impulse) ex_promptchoice = #0;
void(entity to, float level, string format, ...) ex_sprint = #0;

.entity movechain, cursor_trace_ent;
.void() chainmoved;
.vector cursor_screen;
float input_cursor_entitynumber;
float input_weapon, input_buttons, input_timelength;
vector input_movevalues, input_head_origin;
.float skeletonindex, basebone;
entity leader, posed;

void() SetNewParms = {};
void() SetChangeParms = {};
void() ClientConnect =
{
	print("plays\n");
	if (cvar("benched"))
		clientcommand(self, "observe");
};

void() ClientDisconnect = { print("stops playing\n"); };
void() SpectatorConnect = { print("watches\n"); };
void() SpectatorDisconnect = { print("stops watching\n"); };

void() PutClientInServer =
{
	self.solid = 3;
	self.movetype = 8;
	setmodel(self, "*1");
	setsize(self, '-16 -16 -24', '16 16 32');
	setorigin(self, '64 64 24' + '200 0 0' * (num_for_edict(self) - 1));
};

string(string address, string info, string features) SV_CheckRejectConnection =
{
	if (infoget(info, "name") == "faulty")
		error("the hook fails");
	if (cvar("nosy"))
		return info;
	if (infoget(info, "name") != "unwanted" && !cvar("closed"))
		return "";
	return sprintf("Not from %s with CSQC %s.", address, infoget(features, "PEXT_CSQC"));
};

float(string from, string text) SV_ParseConnectionlessPacket =
{
	print(sprintf("%s (%d) sent <%s>\n", from, num_for_edict(self), text));
	return 1;
};

float(string line) UserCmd =
{
	print(sprintf("<%s> with <%s>\n", line, argv(1)));
	return argv(0) == "known";
};

float(string text, float to_team) ChatMessage =
{
	print(sprintf("chat <%s> %d\n", text, to_team));
	return text == "hush";
};

void(string key, string old, string now) UserInfo_Changed =
{
	print(sprintf("%d's %s: <%s> to <%s>\n", num_for_edict(self), key, old, now));
};

void(string key, string old, string now) localinfoChanged =
{
	print(sprintf("local %s: <%s> to <%s>\n", key, old, now));
};

void() report_move = { print(sprintf("%v after %v\n", self.origin, other.origin)); };

void() raise_bones =
{
	if (!posed) {
		posed = spawn();
		posed.basebone = -1;
		setmodel(posed, precache_model("many.md5mesh"));
		setorigin(posed, '64 64 64');
		posed.skeletonindex = skel_create(posed.modelindex);
		entity later = spawn();
		later.skin = 9;
		setmodel(later, "*1");
	}
	posed.health++;
	float bone;
	for (bone = 1; bone <= 200; bone++)
		skel_set_bone(posed.skeletonindex, bone, '0 0 1' * posed.health * (bone == 1), '1 0 0', '0 -1 0', '0 0 1');
};

float(string line) ConsoleCmd =
{
	entity first = edict_num(1);
	if (line == "chain") {
		leader = spawn();
		leader.movetype = 8;
		leader.velocity = '80 0 0';
		leader.movechain = spawn();
		leader.movechain.chainmoved = report_move;
		setorigin(leader.movechain, '0 5 0');
	} else if (line == "cursor") {
		print(sprintf("%v %d %d\n", first.cursor_screen, num_for_edict(first.cursor_trace_ent), input_cursor_entitynumber));
	} else if (line == "controls") {
		print(sprintf("%g %g %v %v %.0f\n", input_weapon, input_buttons, input_movevalues, input_head_origin, input_timelength * 1000));
	} else if (line == "pose") {
		raise_bones();
	} else if (line == "picture") {
		showpic("a", "gfx/a.lmp", -1, 2, 4);
		movepic("a", 3, 4, 5, first);
	} else if (line == "read") {
		localcmd("set first 1\n");
		print(sprintf("<%s>", readcmd("exec own.cfg; echo $first $second; sv later; set first 3")), ftos(cvar("second")), "\n");
	} else if (line == "note") {
		localcmd("sv later; set first 4\n");
		print(readcmd("localinfo a 1; echo $first"));
	} else if (line == "later") {
		print("later ", ftos(cvar("first")), "\n");
	} else if (line == "tell") {
		sprint(first, 2, "a print\n");
		centerprint(first, "a centerprint");
	} else if (line == "translate") {
		ex_sprint(first, 2, "$got", "$key", "$lacking");
	} else if (line == "prompt") {
		ex_prompt(first, "Team?", 2);
		ex_promptchoice(first, "red", 101);
		ex_promptchoice(first, "blue", 102);
	} else if (line == "shoot") {
		traceline('64 64 24', '400 64 24', 64, first);
		print(sprintf("%d at %.0f\n", num_for_edict(trace_ent), trace_endpos_x));
	} else
		return 0;
	return 1;
};

void() worldspawn = { precache_model("*1"); };
