"""The stored responses of DPH-RL and DyJR."""
