# ART's compiler for x86_64, as a library for the JIT and as dex2oat, with oatdump and profman.
# `build` runs this in an empty folder, and sets ART (the source), OUT (the bundle),
# CXX (with libart's flags), LINK and ARTLIBS.

recipe := $(dir $(lastword $(MAKEFILE_LIST)))
flags := -O1 -fvisibility=protected -fvisibility-inlines-hidden -DART_ENABLE_CODEGEN_x86_64 \
  $(addprefix -I$(ART)/,compiler compiler/optimizing dex2oat dex2oat/include dexlayout disassembler libelffile)
# Leaving inlining to clang saves build time.
flags += -Dalways_inline=unused

excluded := %_test.cc %_x86.cc %_arm.cc %_arm64.cc %_vixl.cc %_main.cc %/dexdiag.cc \
  %/nodes_shared.cc %/instruction_simplifier_shared.cc %_linear_scan.cc %/optimization.cc
sources = $(filter-out $(excluded),$(sort $(wildcard $(addprefix $(ART)/,$1))))

# The files are compiled in units, which takes a fraction of the time. Files that define the same
# private name are in different units.
opt := compiler/optimizing
x86_64 := $(call sources,$(opt)/*x86*.cc)
passes1 := $(filter-out $(x86_64),$(call sources,$(opt)/[a-h]*.cc $(opt)/ind*.cc)) \
  $(recipe)src/compiler_linear_scan.cc
passes2 := $(filter-out $(x86_64),$(call sources,$(opt)/inl*.cc $(opt)/ins*.cc $(opt)/int*.cc $(opt)/l*.cc))
passes3 := $(recipe)src/compiler_pass_list.cc \
  $(filter-out $(x86_64) $(passes1) $(passes2),$(call sources,$(opt)/*.cc))
support := $(call sources,compiler/*.cc $(foreach d,debug dex driver jit trampolines utils \
  utils/x86_64,compiler/$d/*.cc) libelffile/stream/*.cc) \
  $(recipe)src/stub_xz.cc $(CURDIR)/compiler_enums.cc
jni := $(recipe)src/compiler_jni.cc
driver := $(call sources,dex2oat/dex/*.cc dex2oat/driver/*.cc) $(CURDIR)/dex2oat_enums.cc
linker := $(call sources,dex2oat/linker/*.cc dex2oat/linker/x86/*_base.cc dex2oat/linker/x86_64/*.cc)
layout := $(recipe)src/dexlayout_iterator.h $(call sources,dexlayout/*.cc)
main := $(call sources,dex2oat/*.cc)
oatdump := $(recipe)src/oatdump_stats.h $(ART)/oatdump/oatdump.cc
profman := $(call sources,profman/prof*.cc)
boot_profile := $(ART)/profman/boot_image_profile.cc
disassembler := $(addprefix $(ART)/disassembler/,disassembler.cc disassembler_x86.cc)

compiler_units := x86_64 passes1 passes2 passes3 support jni
dex2oat_units := driver linker layout main
units := $(compiler_units) $(dex2oat_units) disassembler oatdump profman boot_profile

all: $(addprefix $(OUT)/,lib/libart-compiler.so libexec/dex2oat libexec/oatdump libexec/profman)

$(OUT)/lib/libart-compiler.so: $(compiler_units:=.o)
	$(CXX) $(LINK) -shared -Wl,-soname,$(@F) -Wl,-z,defs -o $@ $^ -lart -lbase

$(OUT)/lib/libart-disassembler.so: disassembler.o
	$(CXX) $(LINK) -shared -Wl,-soname,$(@F) -Wl,-z,defs -o $@ $^ -lart -lbase

$(OUT)/libexec/dex2oat: $(dex2oat_units:=.o) $(OUT)/lib/libart-compiler.so
	$(CXX) $(LINK) -o $@ $(dex2oat_units:=.o) $(ARTLIBS) -lart-compiler -lcrypto

$(OUT)/libexec/oatdump: oatdump.o layout.o $(OUT)/lib/libart-compiler.so $(OUT)/lib/libart-disassembler.so
	$(CXX) $(LINK) -o $@ oatdump.o layout.o $(ARTLIBS) -lart-compiler -lart-disassembler

$(OUT)/libexec/profman: profman.o boot_profile.o
	$(CXX) $(LINK) -o $@ $^ $(ARTLIBS)

$(units:=.o): %.o: %.unit.cc prefix.pch
	$(CXX) $(flags) -include-pch prefix.pch -c -o $@ $<

$(units:=.unit.cc): %.unit.cc:
	printf '#include "%s"\n#undef __\n' $($*) > $@

prefix.pch: $(recipe)src/compiler_prefix.h
	$(CXX) $(flags) -fpch-instantiate-templates -x c++-header -o $@ $<

support.o: compiler_enums.cc
compiler_enums.cc:
	cd $(ART) && python3 tools/generate_operator_out.py compiler $(addprefix compiler/, \
	  driver/compiler_options.h linker/linker_patch.h optimizing/locations.h \
	  optimizing/optimizing_compiler_stats.h) > $(CURDIR)/$@

driver.o: dex2oat_enums.cc
dex2oat_enums.cc:
	cd $(ART) && python3 tools/generate_operator_out.py dex2oat $(addprefix dex2oat/, \
	  dex/dex_to_dex_compiler.h driver/compiler_driver.h linker/image_writer.h) > $(CURDIR)/$@

.PHONY: all
.DELETE_ON_ERROR:
