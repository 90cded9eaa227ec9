// Thrown things under DarkPlaces' switches for physics, and a walker at a low wall.
// tolerance: 0.07
#define OWN_ENTRY
#define OWN_CLIENTS
#include "probe.qh"
float frames; entity ball, flat, ledge, item, step, bot, pinned;
void PlayerPreThink() {} void PlayerPostThink() {} void SV_PlayerPhysics() {}
void ClientKill() {} void ClientConnect() {} void PutClientInServer() {} void ClientDisconnect() {} void SetNewParms() {} void SetChangeParms() {}
void worldspawn() {}
void info_player_start() {}
entity thing(float how, vector place, vector speed)
{
	entity e = spawn();
	e.movetype = how; e.solid = SOLID_TRIGGER; setorigin(e, place); e.velocity = speed;
	return e;
}
entity block(vector place)
{
	entity e = spawn();
	e.movetype = MOVETYPE_PUSH; e.solid = SOLID_BSP; setmodel(e, "*1"); setorigin(e, place);
	return e;
}
void show(string label, entity e) { vec(strcat(label, " origin"), e.origin); vec(strcat(label, " velocity"), e.velocity); num(strcat(label, " on ground"), e.flags & FL_ONGROUND); }
void leap() { setorigin(bot, '1070 128 30'); bot.velocity = '300 0 0'; bot.flags = 0; }
void StartFrame()
{
	frames++;
	if (frames == 8) {
		ball = thing(MOVETYPE_BOUNCE, '128 128 10', '100 0 -400');
		ledge = block('640 128 0'); item = thing(MOVETYPE_TOSS, '640 128 89', '0 0 0'); setsize(item, '-16 -16 -24', '16 16 32');
		step = block('1152 128 -50');
		bot = spawnclient(); bot.movetype = MOVETYPE_WALK; bot.solid = SOLID_SLIDEBOX; setsize(bot, '-16 -16 -24', '16 16 32');
		cvar_set("sv_gameplayfix_stepmultipletimes", "1"); leap();
	}
	if (frames == 16) { show("slid", ball); num("waterlevel", ball.waterlevel); }
	if (frames == 20) {
		show("climbed in the air", bot);
		cvar_set("sv_gameplayfix_stepmultipletimes", "0"); cvar_set("sv_nostep", "1"); leap();
		cvar_set("sv_gameplayfix_slidemoveprojectiles", "0");
		flat = thing(MOVETYPE_BOUNCE, '128 64 10', '100 0 -400');
		remove(ledge);
	}
	if (frames == 28) show("not slid", flat);
	if (frames == 40) {
		show("hung", item); show("stopped at the step", bot);
		cvar_set("sv_gameplayfix_upwardvelocityclearsongroundflag", "0"); item.velocity = '0 0 100';
	}
	if (frames == 44) { show("held down", item); cvar_set("sv_gameplayfix_upwardvelocityclearsongroundflag", "1"); }
	if (frames == 48) { show("lifted", item); finish(); }
}
