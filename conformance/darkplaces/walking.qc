// A player's walk under DarkPlaces' switches for physics, and the builtins that only DarkPlaces has.
// tolerance: 0.07
#define OWN_ENTRY
#define OWN_CLIENTS
#include "probe.qh"
entity dp_findbox(vector low, vector high) = #566;
float dp_effect(string name) = #335;
float frames, thinks; entity bot, late;
void PlayerPreThink() {} void PlayerPostThink() {} void SV_PlayerPhysics() {}
void ClientKill() {} void ClientConnect() {} void PutClientInServer() {} void ClientDisconnect() {} void SetNewParms() {} void SetChangeParms() {}
void worldspawn() {}
void count() { thinks++; }
void start(float split, float still)
{
	cvar_set("sv_gameplayfix_gravityunaffectedbyticrate", ftos(split));
	cvar_set("sv_gameplayfix_nogravityonground", ftos(still));
	traceline(find(world, classname, "info_player_start").origin, find(world, classname, "info_player_start").origin - '0 0 999', 1, world);
	setorigin(bot, trace_endpos + '0 0 24');
	bot.velocity = '20 0 200'; bot.flags = 0;
}
void info_player_start() {}
void show(string label) { vec(strcat(label, " origin"), bot.origin); vec(strcat(label, " velocity"), bot.velocity); num(strcat(label, " on ground"), bot.flags & FL_ONGROUND); }
void StartFrame()
{
	entity e; float n;
	frames++;
	if (frames == 8) {
		bot = spawnclient(); bot.movetype = MOVETYPE_WALK; bot.solid = SOLID_SLIDEBOX; setsize(bot, '-16 -16 -24', '16 16 32');
		start(0, 0);
		late = spawn(); late.movetype = MOVETYPE_NOCLIP; late.velocity = '72 0 0';
		e = spawn(); e.solid = SOLID_TRIGGER; setsize(e, '-8 -8 -8', '8 8 8'); setorigin(e, '0 0 9000');
		for (e = dp_findbox('7 7 9007', '20 20 9020'); e; e = e.chain) n++;
		num("findbox", n); num("findbox beside", !dp_findbox('9 9 9009', '20 20 9020'));
		num("effect", dp_effect("TE_BLOOD")); num("unknown effect", dp_effect("none"));
		str("ftos", strcat(ftos(0.5), " ", ftos(-3), " ", ftos(16777216)));
	}
	if (frames == 11) vec("spawned in a frame", late.origin);
	if (frames == 18) show("whole, rising");
	if (frames == 58) { show("whole, landed"); start(1, 1); }
	if (frames == 68) show("split, rising");
	if (frames == 108) { show("split, landed"); finish(); }
}
