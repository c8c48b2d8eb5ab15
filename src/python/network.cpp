#include "hedgerow/collective/network.h"

#include "python/bindings.h"

namespace hedgerow::python {
namespace {

namespace nb = nanobind;

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void connect(Network& network, size_t rank,
             const std::vector<std::pair<std::string, uint16_t>>& addresses) {
  std::vector<Address> all;
  for (const auto& [host, port] : addresses) all.push_back({host, port});
  network.connect(rank, std::move(all));
}

nb::list gather(Collective& collective, const nb::bytes& bytes) {
  const std::vector<std::string> all = [&, own = string_of(bytes)] {
    const nb::gil_scoped_release unlocked;
    return collective.gather(own);
  }();
  nb::list result;
  for (const std::string& part : all) result.append(bytes_of(part));
  return result;
}

const char* fault_of(const Network& network) {
  constexpr const char* names[] = {"none", "own", "peer", "link"};
  return names[static_cast<size_t>(network.fault())];
}

}  // namespace

void bind_network(nb::module_& module) {
  nb::class_<Collective>(module, "Collective")
      .def_prop_ro("rank", &Collective::rank)
      .def_prop_ro("size", &Collective::size)
      .def("gather", gather)
      .def("abort",
           [](Collective& collective, const std::string& reason) { collective.abort(reason); });

  nb::class_<Network, Collective>(module, "Network")
      .def("__init__",
           [](Network* network, const std::string& host, uint16_t port, const nb::bytes& key,
              double timeout) {
             new (network) Network({host, port}, string_of(key), Network::Seconds(timeout));
           })
      .def_prop_ro("port", &Network::port)
      .def_prop_ro("fault", fault_of)
      .def_prop_ro("rounds", &Network::rounds)
      .def_prop_ro("bytes_sent", &Network::bytes_sent)
      .def_prop_ro("bytes_received", &Network::bytes_received)
      .def("connect", connect, Unlocked())
      .def("close", &Network::close, Unlocked());
}

}  // namespace hedgerow::python
