<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- 1,024 hosts under 32 leaf switches, each joined to 8 spine switches. -->
  <cluster id="tree" prefix="host" suffix="" radical="0-1023" speed="10Gf" bw="100Gbps" lat="1us"
           topology="FAT_TREE" topo_parameters="2;32,32;1,8;1,1" loopback_bw="20GBps" loopback_lat="200ns"/>
</platform>
