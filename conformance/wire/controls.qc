// With _pext_vrinputs a command carries a weapon, more buttons and a headset, and still moves its player.
// needs: a client with FTE's VR inputs
// cfg: set sv_nqplayerphysics 0
// cfg: set _pext_vrinputs 1
// client: set _pext_vrinputs 1
#define ON_FRAME each_frame
#pragma target fte_6614
#include "wire.qh"
__uint64 input_weapon;
vector input_head_origin;
#ifndef CSQC

float input_buttons, input_timelength, seconds, began;
vector input_movevalues, input_angles;
string heard;
void runstandardplayerphysics(entity player) = #347;

void SV_RunClientCommand()
{
	heard = sprintf("weapon %g, buttons %g, head at %v", (float)input_weapon, input_buttons, input_head_origin);
	seconds += input_timelength;
	runstandardplayerphysics(self);
}
void setup() {}

string step(float n)
{
	switch (n) {
	case 1: seconds = 0; began = time; return strzone(heard);
	case 2: return sprintf("at the wall: %g", rint(player.origin_y));
	case 3: return sprintf("commands fill the time: %g", fabs(seconds - (time - began)) < 0.15);
	}
	return "end";
}

#else

void CSQC_Input_Frame()
{
	input_weapon = 7;
	input_buttons = 4096;
	input_head_origin = '1 2 3';
	input_movevalues = '0 400 0';
}
// For its first second or so, the client sends moves that have no command.
void each_frame() { if (cltime < 3) busy(); }
void report(float n) {}

#endif
