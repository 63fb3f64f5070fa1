# From an empty folder: make -f PATH/inputs/example/Makefile
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CXX = clang++-22
PROFCONV = profconv
SOURCES = main.cpp store.cpp

# clang calls memory cold once it has lived for 200 seconds, and this program runs for a moment.
CXXFLAGS = -O2 -g -fdebug-info-for-profiling -mllvm -memprof-ave-lifetime-cold-threshold=0
INSTRUMENT = -fmemory-profile -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer \
             -fno-optimize-sibling-calls -Wl,--build-id

app: $(SOURCES:.cpp=.o)
	$(CXX) $^ -o $@

%.o: %.cpp store.h app.profdata
	$(CXX) $(CXXFLAGS) -fmemory-profile-use=app.profdata -c $< -o $@

app.profdata: trained
	$(PROFCONV) convert raw --profiled-binary app-instrumented -o $@ --depfile $@.d

trained: app-instrumented
	rm -rf raw && mkdir raw
	MEMPROF_OPTIONS=log_path=raw/memprof.profraw ./app-instrumented 200000
	touch $@

app-instrumented: $(SOURCES) store.h
	$(CXX) $(CXXFLAGS) $(INSTRUMENT) $(filter %.cpp,$^) -o $@

-include app.profdata.d
