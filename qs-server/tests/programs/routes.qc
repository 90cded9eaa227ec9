// Asks for routes from one end of `rooms` to the other. Integers and pointers pass as floats.
#include "common.qh"

void(entity e, vector goal, float denied, void(entity e, vector goal, float count, float nodes) then) route_calculate = #0;
float(float block, float word) memgetval = #388;
void(float block) memfree = #385;
float(float x) ftoi = #0;
float(float bits) itof = #0;

void() worldspawn = {};

void(entity e, vector goal, float count, float nodes) arrived = {
	local float n, x, kind, radius;
	print(sprintf("%g to %g:", num_for_edict(e), goal_x));
	for (n = 0; n < itof(count); n++) {
		x = memgetval(nodes, n * 5);
		kind = memgetval(nodes, n * 5 + 3);
		radius = memgetval(nodes, n * 5 + 4);
		print(sprintf(" %g/%i/%g", x, kind, radius));
	}
	print("\n");
	memfree(nodes);
};

void(float denied) CSEv_route_f = {
	route_calculate(self, '1900 128 24', ftoi(denied), arrived);
	print("asked\n");
};

void() CSEv_flood = {
	while (1)
		route_calculate(self, '1900 128 24', 0, arrived);
};
