// The program that `several.qc` adds. Its fields are in another order.
#include "common.qh"

float(float program, string name) externvalue = #203;

.float in_both, only_guest;
float counter;

void() init = { print("guest init\n"); };
void() initents = { counter = 30; print("guest initents\n"); };
void() thought = { print(sprintf("thought of %g\n", self.only_guest)); };

float(float x) visit = {
	print(sprintf("in_both %g, counters", self.in_both));
	print(sprintf(" %g", externvalue(1, "counter")));
	print(sprintf(" %g\n", externvalue(-1, "counter")));
	self = other;
	self.in_both = 11;
	self.only_guest = 12;
	self.think = thought;
	return x * 2;
};
