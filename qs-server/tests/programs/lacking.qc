// Declares several things that qs lacks, and uses some of them.
#include "common.qh"

string(entity e, string key) infokey = #80;

.float geomtype, erp, jointtype;
.vector damp_linear;
string serverid;
float input_head_status;

void() VersionChat = {};
void() SV_AddDebugPolygons = {};

void() make_capsule = { self.geomtype = 3; };
float() unsteadiness = { return self.erp + self.damp_linear_y + input_head_status + !serverid; };

float(string line) ConsoleCmd =
{
	if (line == "delay")
		cvar_set("sv_minping", "2");
	else if (line == "ask")
		print(infokey(world, "login"), infokey(world, "motto"));
	else if (line != "mute all")
		return 0;
	return 1;
};

void() worldspawn = {};
