// Prints in each thing that it does for a player, and in some that are for nobody. The cvar `drop`
// chooses a way to be rid of the player.
#define OWN_FRAMES
#define OWN_CLIENTS
#include "common.qh"

void(entity client, string text, ...) stuffcmd = #21;
void(string name) callfunction = #605;
void(entity e) dropclient = #453;
entity() spawnclient = #454;

.float(entity to, float bits) SendEntity;

float(entity to, float bits) send = { print("packet"); return 1; };

void() count = { local float n; for (n = cvar("rounds"); n > 0; n--) {} };

void() worldspawn = {
	local entity lamp;
	lamp = spawn();
	lamp.SendEntity = send;
	setorigin(lamp, '128 128 24');
	callfunction("count");
};

void() StartFrame = { print("frame"); };
void() PlayerPreThink = { if (num_for_edict(self) == 2) print("think"); };
void() PlayerPostThink = { if (cvar("drop") == 1 && time > 1.5) dropclient(self); };
void() CSEv_ask = { print("request"); };

string(string address, string info, string features) SV_CheckRejectConnection = {
	return (cvar("drop") == 2) ? "members only" : "";
};

void() SetNewParms = {};
void() SetChangeParms = {};
void() ClientDisconnect = {};
void() PutClientInServer = { setorigin(self, '128 128 24'); };

void() ClientConnect = {
	print("join");
	if (cvar("drop") == 3)
		stuffcmd(self, "disconnect\n");
	if (cvar("drop") == 4)
		localcmd("kick 1\n");
	if (cvar("drop") == 5)
		dropclient(spawnclient());
};
