// Frames, actions and events that are out of range, and models that have none.
// data: data
// qcc: -Tfte
// tolerance: 0.002
#include "models.qh"

float frameforaction(float model, int action) = #0;
float skinforname(float model, string name) = #237;
string skintoname(float model, float number) = #285;
void processmodelevents(float model, float number, __inout float since, float until, void(float, int, string) heard) = #0;
float getnextmodelevent(float model, float number, __inout float since, float until, __out int code, __out string text) = #0;

void ask(string label, float model)
{
	say(sprintf("%s: %d frames, x is %d, 99 is \"%s\" and lasts %.3f, action 77 is %d, skin %d \"%s\", %d bones", label,
		modelframecount(model), frameforname(model, "x"), frametoname(model, 99), frameduration(model, 99),
		frameforaction(model, 77), skinforname(model, "0"), skintoname(model, 0), skel_get_numbones(skel_create(model))));
}

void heard(float when, int code, string text) { say(sprintf("heard %.3f %i %s", when, code, text)); }

void listen(string path, float number, float from, float until)
{
	float model = load(path).modelindex, since = from;
	int code;
	string text;
	processmodelevents(model, number, since, until, heard);
	num("moved to", since);
	since = from;
	while (getnextmodelevent(model, number, since, until, code, text))
		say(sprintf("next %.3f %i %s", since, code, text));
	num("moved to", since);
}

void run()
{
	ask("none", 0);
	ask("map", 1);
	ask("unused", 200);
	ask("missing", load("models/missing.mdl").modelindex);
	ask("quake", load("models/dog.mdl").modelindex);
	ask("studio", load("models/man.mdl").modelindex);
	ask("iqm", load("models/v_frag.vvm").modelindex);
	num("a single frame lasts", frameduration(load("models/dog.mdl").modelindex, 0));
	listen("models/man.mdl", 1, 0, 2);
	listen("models/man.mdl", 1, 5.1, 6);
	listen("models/man.mdl", 0, 0, 2);
	listen("models/v_frag.vvm", 3, 0, 3);
	listen("models/v_frag.vvm", 1, 0, 0.5);
	listen("models/v_frag.vvm", 3, 2, 0.5);
}
