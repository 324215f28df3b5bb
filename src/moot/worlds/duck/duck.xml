<!-- A 1.9 kg biped. Geoms with contype 1 touch the floor; the massless ones are only for looks. -->
<mujoco model="duck">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast" iterations="20" tolerance="1e-6"/>
  <default>
    <geom contype="0" conaffinity="0" friction="0.6" mass="0" rgba="1 .82 .2 1"/>
    <joint axis="0 1 0" damping="0.4" armature="0.02"/>
    <position kp="12" forcerange="-3 3"/>
    <default class="roll"><joint axis="1 0 0" range="-.45 .45"/></default>
    <default class="hip"><joint range="-1.6 1.6"/></default>
    <default class="knee"><joint range="-1.4 .85"/></default>
    <default class="ankle"><joint range="-1.2 1.2"/></default>
    <default class="eye"><geom size=".007" rgba=".12 .1 .1 1"/></default>
    <default class="feathers"><geom type="ellipsoid" rgba=".97 .7 .12 1"/></default>
    <default class="thigh">
      <geom type="capsule" fromto="0 0 0 -.035 0 -.075" size=".016" mass=".17"/>
    </default>
    <default class="skin">
      <geom rgba=".98 .47 .1 1"/>
      <default class="kneecap"><geom size=".017" mass=".04" contype="1"/></default>
      <default class="shin">
        <geom type="capsule" fromto="0 0 0 .035 0 -.08" size=".011" mass=".04"/>
      </default>
      <default class="foot">
        <geom type="box" pos=".005 0 -.018" size=".05 .028 .008" mass=".07" contype="1"/>
      </default>
    </default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 .1" conaffinity="1" rgba=".72 .84 .7 1"/>
    <body name="trunk" pos="0 0 .182">
      <freejoint/>
      <site name="imu"/>
      <geom type="capsule" fromto="-.045 0 .03 .025 0 .03" size=".06" mass="1" contype="1"/>
      <geom pos=".055 0 .135" size=".045" mass=".25" contype="1"/>
      <geom class="skin" type="ellipsoid" pos=".108 0 .128" size=".03 .024 .009" mass=".01"/>
      <geom type="capsule" fromto=".035 0 .06 .05 0 .115" size=".026"/>
      <geom class="eye" pos=".077 .031 .15"/>
      <geom class="eye" pos=".077 -.031 .15"/>
      <geom class="feathers" pos="-.022 .058 .036" size=".052 .009 .028" euler="0 .25 0"/>
      <geom class="feathers" pos="-.022 -.058 .036" size=".052 .009 .028" euler="0 .25 0"/>
      <geom class="feathers" pos="-.104 0 .07" size=".034 .022 .013" euler="0 .8 0"/>
      <body name="left thigh" pos="0 .05 0">
        <joint name="left roll" class="roll"/>
        <joint name="left hip" class="hip"/>
        <geom class="thigh"/>
        <body name="left shin" pos="-.035 0 -.075">
          <joint name="left knee" class="knee"/>
          <geom class="kneecap"/>
          <geom class="shin"/>
          <body name="left foot" pos=".035 0 -.08">
            <joint name="left ankle" class="ankle"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="right thigh" pos="0 -.05 0">
        <joint name="right roll" class="roll"/>
        <joint name="right hip" class="hip"/>
        <geom class="thigh"/>
        <body name="right shin" pos="-.035 0 -.075">
          <joint name="right knee" class="knee"/>
          <geom class="kneecap"/>
          <geom class="shin"/>
          <body name="right foot" pos=".035 0 -.08">
            <joint name="right ankle" class="ankle"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position joint="left roll"/><position joint="left hip"/>
    <position joint="left knee"/><position joint="left ankle"/>
    <position joint="right roll"/><position joint="right hip"/>
    <position joint="right knee"/><position joint="right ankle"/>
  </actuator>

  <!-- In the order of `_SENSORS` in flock.py. -->
  <sensor>
    <framepos objtype="site" objname="imu"/>
    <framelinvel objtype="site" objname="imu"/>
    <framexaxis objtype="site" objname="imu"/>
    <framezaxis objtype="xbody" objname="world" reftype="site" refname="imu"/>
    <gyro site="imu"/>
    <contact body1="left foot" data="found"/><contact body1="right foot" data="found"/>
    <contact body1="trunk" data="found"/>
    <contact body1="left shin" data="found"/><contact body1="right shin" data="found"/>
    <jointpos joint="left roll"/><jointpos joint="left hip"/>
    <jointpos joint="left knee"/><jointpos joint="left ankle"/>
    <jointpos joint="right roll"/><jointpos joint="right hip"/>
    <jointpos joint="right knee"/><jointpos joint="right ankle"/>
    <jointactuatorfrc joint="left roll"/><jointactuatorfrc joint="left hip"/>
    <jointactuatorfrc joint="left knee"/><jointactuatorfrc joint="left ankle"/>
    <jointactuatorfrc joint="right roll"/><jointactuatorfrc joint="right hip"/>
    <jointactuatorfrc joint="right knee"/><jointactuatorfrc joint="right ankle"/>
  </sensor>
</mujoco>
