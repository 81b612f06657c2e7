#include "toolchain.h"

#include "configuration.h"
#include "pragmas.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace weft::wrapper {
namespace {

namespace fs = llvm::sys::fs;

const std::string& path_of(const Argument& source) { return source.words.front(); }

std::string stem_of(const Argument& source) { return llvm::sys::path::stem(path_of(source)).str(); }

std::string folder_of(const Argument& source) {
  const llvm::StringRef folder = llvm::sys::path::parent_path(path_of(source));
  return folder.empty() ? "." : folder.str();
}

void check(std::error_code error, const llvm::Twine& action) {
  if (error)
    fail("cannot " + action + ": " + error.message());
}

std::unique_ptr<llvm::MemoryBuffer> read(const std::string& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  check(buffer.getError(), "read '" + path + "'");
  return std::move(*buffer);
}

void copy_files(const std::string& from, const std::string& to) {
  check(fs::create_directories(to), "create '" + to + "'");
  std::error_code error;
  for (fs::directory_iterator file(from, error), end; file != end && !error; file.increment(error)) {
    const std::string copy = to + "/" + llvm::sys::path::filename(file->path()).str();
    check(fs::copy_file(file->path(), copy), "write '" + copy + "'");
  }
  check(error, "read '" + from + "'");
}

bool has_nvidia_gpu() { return fs::exists("/dev/nvidiactl"); }

} // namespace

Words Toolchain::user_flags() const { return line_.words_of({Role::target, Role::compile}) + include_flags(); }

std::string Toolchain::object_of(const Argument& source) const { return line_.output.value_or(stem_of(source) + ".o"); }

// The compiler would derive the file's name and its target from -o, which names a temporary here.
Words Toolchain::dependency_flags(const Argument& source) const {
  Words flags = line_.words_of({Role::dependencies});
  if (!line_.has("-MD") && !line_.has("-MMD"))
    return flags;
  if (!line_.has_prefix("-MF")) {
    llvm::SmallString<128> file(object_of(source));
    llvm::sys::path::replace_extension(file, "d");
    flags = flags + Words{"-MF", file.str().str()};
  }
  if (!line_.has_prefix("-MT") && !line_.has_prefix("-MQ"))
    flags = flags + Words{"-MQ", object_of(source)};
  return flags;
}

// A file that cannot be preprocessed goes to the compiler as it is, which then says why.
bool Toolchain::has_region(const Argument& source) const {
  const Scratch scratch;
  const std::string output = scratch.path("preprocessed");
  return run_quietly(line_.compiler + user_flags() + dependency_flags(source) +
                     Words{"-w", "-E", "-x", source.language, path_of(source), "-o", output}) &&
         marks_region(read(output)->getBuffer());
}

void Toolchain::translate(const Argument& source, const std::string& folder) const {
  check(fs::create_directory(folder), "create '" + folder + "'");
  Words command{prefix_ + "/bin/weft", path_of(source), "-o", folder};
  if (line_.exact)
    command.emplace_back("--exact");
  if (line_.explain)
    command.emplace_back("--explain");
  run(command + Words{"--", "-x", source.language} + user_flags());
  if (line_.kept_files_folder)
    copy_files(folder, *line_.kept_files_folder);
}

// nvcc pastes its arguments into shell commands, so it gets plain names for the file and the include folder.
Words Toolchain::nvcc_command(const std::string& kernels, const std::string& object, const Scratch& scratch) const {
  if (!fs::can_execute(configuration::nvcc))
    fail("cannot find '" + configuration::nvcc + "'; install the CUDA toolkit there, or pass --no-cuda");
  const std::string source = scratch.path("kernels.cu");
  const std::string headers = scratch.path("include");
  check(fs::copy_file(kernels, source), "write '" + source + "'");
  check(fs::create_link(prefix_ + "/include", headers), "create '" + headers + "'");
  Words command = Words{configuration::nvcc} + configuration::nvcc_flags;
  command.emplace_back(has_nvidia_gpu() ? "-arch=native" : "-arch=sm_75"); // The latter implies PTX too.
  if (line_.has_prefix("-g") && !line_.has("-g0"))
    command.emplace_back("-lineinfo");
  return command + Words{"-I" + headers, "-c", source, "-o", object};
}

void Toolchain::build_object(const Argument& source, const std::string& object) const {
  // Even kept files are compiled from here: in any other folder, a header might shadow one beside the source.
  const Scratch scratch;
  const std::string folder = scratch.path("generated");
  translate(source, folder);
  const std::string base = folder + "/" + stem_of(source) + ".weft";
  const std::string rewritten = fs::exists(base + ".c") ? base + ".c" : base + ".cpp";
  const bool with_cuda =
      line_.cuda && !configuration::nvcc.empty() && read(base + ".cu")->getBuffer().contains("__global__");

  // Link-time optimisation is off because the objects are merged below.
  const Words common{"-fno-lto", "-fdebug-prefix-map=" + folder + "=" + line_.kept_files_folder.value_or("."), "-c"};
  Words objects{scratch.path("user.o"), scratch.path("host.o")};
  Words user = line_.compiler + Words{"-iquote", folder_of(source)} + user_flags() + common +
               Words{"-x", source.language, rewritten, "-o", objects[0]};
  Words host = line_.compiler + configuration::host_flags + line_.words_of({Role::target}) + include_flags() + common +
               Words{"-x", "c++", base + ".host.cpp", "-o", objects[1]};
  // Clang needs this flag for vector maths, and GCC rejects it.
  if (const Words flag{"-fveclib=libmvec"};
      run_quietly(line_.compiler + flag + Words{"-E", "-x", "c", "/dev/null", "-o", scratch.path("probe")}))
    host = host + flag;
  if (line_.exact)
    user.emplace_back("-ffp-contract=off");

  if (with_cuda) {
    host.emplace_back("-DWEFT_WITH_CUDA");
    objects.push_back(scratch.path("cuda.o"));
    run_concurrently({user, host, nvcc_command(base + ".cu", objects.back(), scratch)});
    run(Words{"objcopy"} + configuration::objcopy_flags + Words{objects.back()});
  } else {
    run_concurrently({user, host});
  }
  run(line_.compiler + Words{"-r", "-nostdlib", "-o", object} + objects);
}

// Archives cost nothing unless an object refers to them, so every link gets them: it need not know what its objects
// hold.
Words Toolchain::link_flags() const {
  const bool distributed = line_.distributed && !line_.has("-shared"); // That choice belongs to the executable.
  if (distributed && configuration::mpi_libraries.empty())
    fail("--distributed needs MPI; install libopenmpi-dev and build Weft again");

  Words flags{"-x", "none", "-Wl,--push-state,--as-needed"};
  if (distributed)
    flags = flags + Words{"-Wl,-u,weft_distributed", prefix_ + "/lib/libweft_mpi.a"};
  for (const std::string& archive : configuration::runtime_archives)
    flags.push_back(prefix_ + "/lib/" + archive);
  if (distributed)
    flags = flags + configuration::mpi_libraries;
  return flags + configuration::system_libraries + Words{"-Wl,--pop-state"};
}

} // namespace weft::wrapper
