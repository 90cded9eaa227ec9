// Prints each call that the server makes, with what it has set by then.
#define OWN_FRAMES
#define OWN_CLIENTS
#include "common.qh"

float input_timelength, input_buttons, input_impulse, input_sequence;
vector input_angles, input_movevalues;
float parm64;
string parm_string;
entity newmis;
.float gravity, maxspeed, button3, button8, buttonuse, buttonchat, cursor_active, button9, button16;
.vector movement;

void(string what) say = { print(sprintf("%s: self %g, time %.4g\n", what, num_for_edict(self), time)); };

void() init = { say("init"); };
void() initents = { print(sprintf("initents: time %g, %s, deathmatch %g, coop %g\n", time, mapname, deathmatch, coop)); };
void() worldspawn = { print(sprintf("worldspawn: %s, skill %g\n", world.model, cvar("skill"))); };
void() StartFrame = { print(sprintf("StartFrame: time %.4g, frametime %.4g\n", time, frametime)); };

void() SetNewParms = { say("SetNewParms"); parm1 = 1; parm64 = 64; parm_string = "new"; };
void() SetChangeParms = { say("SetChangeParms"); parm1 += 1; parm_string = "carried"; };
void() ClientDisconnect = { say("ClientDisconnect"); };
void() RestoreGame = { say("RestoreGame"); };

void(float csqc) connect = {
	say("ClientConnect");
	print(sprintf("  csqc %g, %s, colormap %g, gravity %g, ", csqc, self.netname, self.colormap, self.gravity));
	print(sprintf("maxspeed %g, movetype %g\n", self.maxspeed, self.movetype));
	print(sprintf("  parms %g %g %s, serverflags %g\n", parm1, parm64, parm_string, serverflags));
};
var void(float csqc) connect_pointer = connect;
void() ClientConnect = { local void() with_argument; with_argument = connect_pointer; with_argument(); };
void() PutClientInServer = { say("PutClientInServer"); self.health = 100; setorigin(self, '300 100 50'); };

void() missile_think = { say("missile"); };
void() player_think = { say("think"); };

void() PlayerPreThink = {
	say("PlayerPreThink");
	if (input_impulse != 7)
		return;
	self.think = player_think;
	self.nextthink = 0.1;
	newmis = spawn();
	newmis.think = missile_think;
	newmis.nextthink = 0.1;
};

void() SV_RunClientCommand = {
	print(sprintf("command %g: %g s, angles %v, move %v, ", input_sequence, input_timelength, input_angles, input_movevalues));
	print(sprintf("buttons %g, impulse %g\n", input_buttons, input_impulse));
	print(sprintf("  v_angle %v, movement %v, angles %v, impulse %g\n", self.v_angle, self.movement, self.angles, self.impulse));
	print(sprintf("  buttons %g%g%g%g", self.button0, self.button2, self.button3, self.button8));
	print(sprintf("%g%g%g%g%g\n", self.buttonuse, self.buttonchat, self.cursor_active, self.button9, self.button16));
};

void() PlayerPostThink = { say("PlayerPostThink"); serverflags = 5; };

void(float f, vector v, string s, entity e) CSEv_all_fvse = {
	print(sprintf("all: self %g, %g, %v, %s, entity %g\n", num_for_edict(self), f, v, s, num_for_edict(e)));
};
void() CSEv_plain = { say("plain"); };
void() CSEv_two_words_ = { say("two_words"); };
void(vector velocity_now) CSEv_drift_v = { self.velocity = velocity_now; };
void() CSEv_fail = { error("boom"); };
