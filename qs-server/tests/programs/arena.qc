// A game for DarkPlaces' client, which also asks web servers. The console's `sv WORD` makes it act.
#define OWN_CLIENTS
#include "common.qh"

float(string text) stof = #81;
vector(string text) stov = #117;
entity(float number) edict_num = #459;
float(string text) tokenize = #441;
string(float index) argv = #442;
void(entity e, string line) clientcommand = #440;
float(string url, float id, ...) uri_get = #513;

.vector movement;
.float() SendEntity;

void() SetNewParms = {};
void() SetChangeParms = {};
void() ClientDisconnect = { print(self.netname, " left\n"); };
void() ClientConnect = { print(self.netname, " joined\n"); };

void() PutClientInServer = {
	self.movetype = 3;
	self.solid = 3;
	self.health = 100;
	setmodel(self, "*1");
	setsize(self, '-16 -16 -24', '16 16 32');
	setorigin(self, '128 128 24' + '0 40 0' * (num_for_edict(self) - 1));
};

void() SV_PlayerPhysics = { self.velocity_x = self.movement_x; };

void(string line) SV_ParseClientCommand = {
	tokenize(line);
	if (argv(0) == "hello")
		print(sprintf("%s with health %d\n", line, self.health));
	else
		clientcommand(self, line);
};

void(float id, float status, string body) URI_Get_Callback = {
	print(sprintf("answer %d: %d %s\n", id, status, body));
};

float() send = { return 1; };

// No trace hides a brush model.
void(entity e, vector where) place = {
	e.modelindex = 0;
	e.SendEntity = send;
	setorigin(e, where);
};

float(string line) ConsoleCmd = {
	tokenize(line);
	if (argv(0) == "place")
		place(edict_num(stof(argv(1))), stov(argv(2)));
	else if (argv(0) == "get")
		print(sprintf("started %d\n", uri_get(argv(1), 1)));
	else
		print(sprintf("started %d\n", uri_get(argv(1), 2, "text/plain", argv(2))));
	return 1;
};

void() worldspawn = { precache_model("*1"); };
