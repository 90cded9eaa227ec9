// A CSQC that calls a server's builtin, and names files that are not there.
#include "client.qc"

string(string sample) precache_sound = #19;
void(string model) precache_model = #20;
void(string text) bprint = #23;
string(string name) precache_pic = #317;

void() CSQC_Init =
{
	precache_sound("demo/ember.wav");
	precache_sound("demo/absent.wav");
	precache_model("progs/absent.mdl");
	precache_pic("gfx/absent");
	bprint("hello\n");
};
