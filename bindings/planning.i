/* Offloading and planning. A runner borrows what it is made of, so a binding must keep that. */
%nodefaultctor msense_runner;
%nodefaultctor msense_split;
%nodefaultctor msense_opencl;
struct msense_runner {};
struct msense_split {};
struct msense_opencl {};
%extend msense_runner {
    ~msense_runner() { msense_runner_release($self); }
}
%extend msense_split {
    ~msense_split() { msense_split_release($self); }
}
%extend msense_opencl {
    ~msense_opencl() { msense_opencl_release($self); }
}
%ignore msense_runner_release;
%ignore msense_split_release;
%ignore msense_opencl_release;
%ignore msense_alarm;
%ignore msense_app;
%ignore msense_demand;
%ignore msense_way;
%ignore msense_workload;
%immutable msense_part::model;

%thread msense_opencl_open;
%thread msense_plan_app;
%thread msense_list_ways;
%thread msense_count_terms;

%include "msense/cost.h"
%include "msense/plan.h"
%include "msense/offload.h"
%include "msense/opencl.h"
