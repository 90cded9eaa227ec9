// The engine adds the program that an addon variable names, and calls its init after the game's own.
// data/extra.dat has only an init, which prints its argument.
// cfg: set addon3 extra.dat
#include "probe.qh"

void(float style, float level) lightstylestatic = #0;
string(float style) getlightstyle = #0;
float(string file) addprogs = #202;

void init() { say("the game's init"); }

void run()
{
	num("its number", addprogs("extra.dat"));
	lightstylestatic(3, 12);
	str("a steady light", getlightstyle(3));
}
